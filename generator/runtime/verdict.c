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

static bool gs_totals_agree(gs_verdict *verdict) {
    const gs_sums *got = &verdict->findings.got;
    const gs_sums *want = &verdict->want;
    double gap =
        gs_modulus((double[]){got->total[0] - want->total[0], got->total[1] - want->total[1]});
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
                           verdict->name, gs_verdict_norm(verdict), rule.rel);
    if (!by_norm && !tally->unwritten &&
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
    for (size_t i = 0; i < verdict->count; i++)
        if (comparison == GS_BY_TOTAL)
            gs_sums_add(&findings->got, type, got, i);
        else
            gs_tally_add(&findings->tally, type, verdict->rule, got, want, i);
    gs_note_examples(findings, type, verdict->rule, got, want, verdict->count);
    if (comparison != GS_BY_FUNCTION)
        return gs_verdict_reach(verdict);
    return verdict->judge(got, want, verdict->count) ||
           gs_complain(verdict, "the script's own comparison refused '%s'", verdict->name);
}
