#include "verdict.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

GS_API unsigned char gs_blanket_poison(gs_type type, gs_rule rule, size_t launch) {
    if (rule.comparison != GS_IN_ANY_ORDER && rule.comparison != GS_BY_TOTAL)
        return 0;
    return gs_is_real(type) ? 0xFF : launch % 2 ? 0x5A : 0xA5;
}

/* The least value that a GPU keeps apart from 0. It may flush a wide type's subnormals. */
static double gs_least_value(gs_type part) {
    return gs_value(part, gs_exponent_bits(part) < 8 ? 1 : 1ull << gs_fraction_bits(part));
}

/* The geometric mean is not moved by a few huge elements. The arithmetic one is not moved by many
 * that have cancelled to noise, and so sets a floor. */
GS_API gs_rule gs_rule_scaled(gs_rule rule, gs_type type, const gs_sums *want) {
    if (!rule.scales_abs || !want->nonzero)
        return rule;
    double rel = gs_default_rel(type);
    gs_pun typical = {.bits = (gs_bits)(want->logarithms / (double)want->nonzero)};
    double of_mean = rel * want->magnitudes / (double)want->nonzero;
    double floor = of_mean < rule.abs ? of_mean : rule.abs;
    rule.abs = gs_larger(gs_larger(floor, gs_least_value(gs_part_of(type))),
                         (rule.rel < rel ? rule.rel : rel) * typical.f64);
    rule.scales_abs = false;
    return rule;
}

__attribute__((format(printf, 2, 3))) static bool gs_complain(gs_verdict *verdict,
                                                              const char *pattern, ...) {
    size_t used = strlen(verdict->complaint);
    va_list values;
    va_start(values, pattern);
    vsnprintf(verdict->complaint + used, sizeof verdict->complaint - used, pattern, values);
    va_end(values);
    return false;
}

static void gs_show_element(gs_verdict *verdict, const gs_bits parts[2]) {
    char text[32];
    for (unsigned k = 0; k < gs_parts_in(verdict->type); k++) {
        gs_format_element(text, gs_part_of(verdict->type), parts[k]);
        gs_complain(verdict, "%s%s%s", k && text[0] != '-' ? "+" : "", text, k ? "i" : "");
    }
}

static bool gs_show_examples(gs_verdict *verdict) {
    const gs_findings *findings = &verdict->findings;
    for (size_t i = 0; i < findings->examples; i++) {
        const gs_bits(*pair)[2] = findings->parts[i];
        bool is_poison = pair[0][0] == gs_poison(gs_part_of(verdict->type), pair[1][0]);
        gs_complain(verdict, "\n%s[%llu] is ", verdict->name, findings->index[i]);
        gs_show_element(verdict, pair[0]);
        gs_complain(verdict, "%s, expected ", is_poison ? " (never written)" : "");
        gs_show_element(verdict, pair[1]);
    }
    return false;
}

GS_API double gs_verdict_norm(const gs_verdict *verdict) {
    double squares = verdict->findings.tally.squares;
    return squares > 0 ? gs_root(squares) / gs_root(verdict->want.squares) : 0;
}

GS_API double gs_verdict_error(const gs_verdict *verdict) {
    const double *got = verdict->findings.got.total;
    const double *want = verdict->want.total;
    return verdict->rule.comparison == GS_BY_TOTAL
               ? gs_modulus((double[]){got[0] - want[0], got[1] - want[1]})
               : verdict->findings.tally.worst;
}

static bool gs_totals_agree(gs_verdict *verdict) {
    const gs_sums *got = &verdict->findings.got;
    const gs_sums *want = &verdict->want;
    double gap = gs_verdict_error(verdict);
    double allowed = verdict->rule.abs + verdict->rule.rel * gs_modulus(want->total);
    if (got->not_finite)
        return gs_complain(verdict,
                           "%llu of the %zu values of '%s' were never written, or are not finite",
                           got->not_finite, verdict->count, verdict->name);
    return (allowed > 0 || gs_is_real(verdict->type) ? gap <= allowed
                                                     : got->whole == want->whole) ||
           gs_complain(verdict, "the total of '%s' is %.17g, expected %.17g", verdict->name,
                       got->total[0], want->total[0]);
}

GS_API bool gs_verdict_reach(gs_verdict *verdict) {
    const gs_tally *tally = &verdict->findings.tally;
    gs_rule rule = verdict->rule;
    bool by_norm = rule.comparison == GS_BY_NORM;
    verdict->complaint[0] = '\0';
    if (rule.comparison == GS_BY_TOTAL)
        return gs_totals_agree(verdict);
    if (by_norm && !tally->unwritten && !tally->not_finite)
        return gs_verdict_norm(verdict) <= rule.rel ||
               gs_complain(verdict,
                           "the error of '%s' is %.3g of the reference's norm, and %g is allowed",
                           verdict->name, gs_verdict_norm(verdict), rule.rel) ||
               gs_show_examples(verdict);
    if (!by_norm && !tally->unwritten && !tally->not_finite &&
        (double)tally->wrong <= rule.outliers * (double)verdict->count)
        return true;
    gs_complain(verdict, "%llu of the %zu values of '%s' are %s:",
                by_norm ? tally->unwritten + tally->not_finite : tally->wrong, verdict->count,
                verdict->name,
                by_norm                              ? "unwritten or not finite"
                : rule.comparison == GS_IN_ANY_ORDER ? "wrong, once both are sorted"
                                                     : "wrong");
    return gs_show_examples(verdict);
}

/* NaNs come last. Integers too large for a double to tell apart are ordered by their bits. */
static int gs_order(const void *left, const void *right, void *of) {
    gs_type part = gs_part_of(*(gs_type *)of);
    int order = 0;
    for (unsigned k = 0; !order && k < gs_parts_in(*(gs_type *)of); k++) {
        gs_bits a_bits = gs_load(part, left, k);
        gs_bits b_bits = gs_load(part, right, k);
        double a = gs_value(part, a_bits);
        double b = gs_value(part, b_bits);
        order = a != a || b != b ? (a != a) - (b != b)
                : a != b         ? (a > b) - (a < b)
                                 : (a_bits > b_bits) - (a_bits < b_bits);
    }
    return order;
}

/* A comparison of the user's may let elements move, so NaNs are counted and not matched. In an
 * integer of one or two bytes a right value may equal the poison, and one launch cannot tell. */
static bool gs_ask_judge(gs_verdict *verdict, const void *got, const void *want) {
    const gs_findings *findings = &verdict->findings;
    bool shows_poison = gs_is_real(verdict->type) || gs_size_of(verdict->type) > 2;
    if (findings->got.not_finite > verdict->want.not_finite ||
        (shows_poison && !verdict->want.not_finite && findings->tally.unwritten))
        gs_complain(verdict,
                    "some values of '%s' were never written, or are not finite:", verdict->name);
    else if (!verdict->judge(got, want, verdict->count))
        gs_complain(verdict, "the script's own comparison refused '%s'", verdict->name);
    return !verdict->complaint[0] || gs_show_examples(verdict);
}

GS_API bool gs_verdict_compare(gs_verdict *verdict, void *got, void *want, size_t want_count) {
    gs_findings *findings = &verdict->findings;
    gs_comparison comparison = verdict->rule.comparison;
    gs_type type = verdict->type;
    *findings = (gs_findings){0};
    verdict->want = (gs_sums){0};
    verdict->complaint[0] = '\0';
    if (comparison == GS_IN_ANY_ORDER) {
        qsort_r(got, verdict->count, gs_size_of(type), gs_order, &type);
        qsort_r(want, want_count, gs_size_of(type), gs_order, &type);
    }
    for (size_t i = 0; i < want_count; i++)
        gs_sums_add(&verdict->want, type, want, i);
    verdict->rule = gs_rule_scaled(verdict->rule, type, &verdict->want);
    for (size_t i = 0; i < verdict->count; i++) {
        if (comparison == GS_BY_TOTAL || comparison == GS_BY_FUNCTION)
            gs_sums_add(&findings->got, type, got, i);
        if (comparison != GS_BY_TOTAL)
            gs_tally_add(&findings->tally, type, verdict->rule, got, want, i);
    }
    gs_note_examples(findings, type, verdict->rule, got, want, verdict->count);
    return comparison == GS_BY_FUNCTION ? gs_ask_judge(verdict, got, want)
                                        : gs_verdict_reach(verdict);
}
