/* What is counted when an output is compared. This compiles as C and as CUDA, so that the tuner's
 * check on the device and an executable's --verify follow one rule. */
#pragma once

#include "element.h"

#ifndef __cplusplus
#include <stdbool.h>
#endif

typedef enum {
    GS_BY_ELEMENT,
    GS_BY_NORM,
    GS_IN_ANY_ORDER,
    GS_BY_TOTAL,
    GS_BY_FUNCTION
} gs_comparison;

typedef struct {
    double rel;
    double abs;
    double outliers; /* the share of elements that may miss */
    gs_comparison comparison;
    bool scales_abs; /* the script states none, so gs_rule_scaled fits it to the right output */
} gs_rule;

/* Of one buffer. Only finite values are summed. */
typedef struct {
    gs_bits multiset; /* a hash that ignores the order */
    gs_bits whole;    /* the sum of integers, which wraps */
    gs_bits not_finite;
    double total[2]; /* real and imaginary */
    double squares;
    gs_bits nonzero;
    double magnitudes;
    double logarithms; /* the bits of each magnitude that is not 0, which grow as its logarithm */
} gs_sums;

/* Of the differences between two. */
typedef struct {
    gs_bits wrong; /* outside the tolerance, for any of the reasons below too */
    gs_bits unwritten;
    gs_bits not_finite;     /* on one side alone */
    gs_bits first_inverted; /* the first wrong index, so that zeroed memory means none */
    double squares;
    double worst;
    double rel; /* that would pass every element, given the rule's abs */
    double abs; /* likewise */
} gs_tally;

/* One-to-one in `word`, so that a change to a single word always changes a sum of these. */
GS_INLINE gs_bits gs_mix(gs_bits word, gs_bits position) {
    word = (word ^ position * 0x9E3779B97F4A7C15ull) * 0xBF58476D1CE4E5B9ull;
    return word ^ word >> 29;
}

GS_INLINE double gs_larger(double left, double right) {
    return left > right ? left : right;
}

/* Halving the exponent comes within 6%, and Newton's method does the rest. An artefact links no
 * libm. */
GS_INLINE double gs_root(double square) {
    gs_pun root;
    root.f64 = square;
    root.bits = root.bits / 2 + (1023ull << 51);
    for (int i = 0; i < 4; i++)
        root.f64 = (root.f64 + square / root.f64) / 2;
    return square > 0 ? root.f64 : 0;
}

GS_INLINE double gs_modulus(const double parts[2]) {
    return parts[1] == 0 ? gs_larger(parts[0], -parts[0])
                         : gs_root(parts[0] * parts[0] + parts[1] * parts[1]);
}

GS_INLINE void gs_add_magnitude(gs_sums *sums, double value) {
    gs_pun magnitude;
    magnitude.f64 = gs_larger(value, -value);
    if (value == 0 || value * 0 != 0)
        return;
    sums->nonzero++;
    sums->squares += value * value;
    sums->magnitudes += magnitude.f64;
    sums->logarithms += (double)magnitude.bits;
}

GS_INLINE void gs_sums_add(gs_sums *sums, gs_type type, const void *data, gs_bits index) {
    gs_type part = gs_part_of(type);
    gs_bits hash = 0;
    for (unsigned k = 0; k < 2 && k < gs_parts_in(type); k++) {
        gs_bits bits = gs_load(part, data, index * gs_parts_in(type) + k);
        double value = gs_value(part, bits);
        hash = gs_mix(gs_mix(bits, hash + 1), 0);
        sums->whole += gs_is_signed(part) ? (gs_bits)gs_sign_extend(part, bits) : bits;
        sums->not_finite += value * 0 != 0;
        sums->total[k] += value * 0 != 0 ? 0 : value;
        gs_add_magnitude(sums, value);
    }
    sums->multiset += hash;
}

/* Gives whether the element is wrong. A NaN matches a NaN, and an infinity only itself. */
GS_INLINE int gs_tally_add(gs_tally *tally, gs_type type, gs_rule rule, const void *got,
                           const void *want, gs_bits index) {
    gs_type part = gs_part_of(type);
    double gaps[2] = {0, 0};
    double wanted[2] = {0, 0};
    int differs = 0;
    int unwritten = 0;
    int not_finite = 0;
    for (unsigned k = 0; k < 2 && k < gs_parts_in(type); k++) {
        gs_bits got_bits = gs_load(part, got, index * gs_parts_in(type) + k);
        gs_bits want_bits = gs_load(part, want, index * gs_parts_in(type) + k);
        double a = gs_value(part, got_bits);
        double b = gs_value(part, want_bits);
        wanted[k] = b * 0 != 0 ? 0 : b;
        if (got_bits == want_bits || (a != a && b != b))
            continue;
        differs = 1;
        unwritten |= got_bits == gs_poison(part, want_bits);
        not_finite |= a * 0 != 0 || b * 0 != 0;
        gaps[k] = not_finite ? 0 : a - b;
    }
    if (!differs)
        return 0;
    double gap = gs_modulus(gaps);
    double size = gs_modulus(wanted);
    int is_exact =
        !gs_is_real(type) && rule.rel == 0 && rule.abs == 0; /* a double drops low bits */
    tally->squares += gap * gap;
    tally->worst = gs_larger(tally->worst, gap);
    if (!unwritten && !not_finite && !is_exact && gap <= rule.abs + rule.rel * size)
        return 0;
    tally->rel = gs_larger(tally->rel, (gap - rule.abs) / gs_larger(size, 1e-300));
    tally->abs = gs_larger(tally->abs, gap - rule.rel * size);
    tally->unwritten += (gs_bits)unwritten;
    tally->not_finite += (gs_bits)(not_finite && !unwritten);
    tally->first_inverted = ~index > tally->first_inverted ? ~index : tally->first_inverted;
    tally->wrong++;
    return 1;
}

enum { GS_EXAMPLES = 4 };

/* All that a verdict on one output rests on. */
typedef struct {
    gs_tally tally;
    gs_sums got; /* only where the rule needs it */
    gs_bits examples;
    gs_bits index[GS_EXAMPLES];
    gs_bits parts[GS_EXAMPLES][2][2]; /* of what it got, and of what was wanted */
} gs_findings;

/* Notes the first few wrong elements, from among those close to the very first. */
GS_INLINE void gs_note_examples(gs_findings *findings, gs_type type, gs_rule rule, const void *got,
                                const void *want, gs_bits count) {
    enum { WINDOW = 256 };
    gs_bits first = ~findings->tally.first_inverted;
    gs_bits most =
        findings->tally.wrong < GS_EXAMPLES ? findings->tally.wrong : (gs_bits)GS_EXAMPLES;
    gs_tally again = findings->tally;
    for (gs_bits i = first; findings->examples < most && i < count && i - first < WINDOW; i++) {
        if (!gs_tally_add(&again, type, rule, got, want, i))
            continue;
        for (unsigned k = 0; k < gs_parts_in(type); k++) {
            findings->parts[findings->examples][0][k] =
                gs_load(gs_part_of(type), got, i * gs_parts_in(type) + k);
            findings->parts[findings->examples][1][k] =
                gs_load(gs_part_of(type), want, i * gs_parts_in(type) + k);
        }
        findings->index[findings->examples++] = i;
    }
}
