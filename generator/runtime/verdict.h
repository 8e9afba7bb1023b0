/* Whether an output passes, and if not, why. */
#pragma once

#include "fill.h"
#include "tally.h"

typedef int gs_judge(const void *got, const void *want, size_t count);

typedef struct {
    const char *name;
    gs_type type;
    gs_rule rule;
    gs_judge *judge;
    size_t count;
    gs_sums want;
    gs_findings findings;
    char complaint[1024];
} gs_verdict;

/* The byte to poison an output with where its elements have no places of their own; else 0. It
 * changes from launch to launch, in case one is a right value. */
GS_API unsigned char gs_blanket_poison(gs_type type, gs_rule rule, size_t launch);
/* The rule for a right output that has these sums. docs/checks.md gives the formula. */
GS_API gs_rule gs_rule_scaled(gs_rule rule, gs_type type, const gs_sums *want);
/* From `want` and `findings`. It sets the complaint if it is false. */
GS_API bool gs_verdict_reach(gs_verdict *verdict);
/* The same from buffers on the CPU, which it may sort. `want` has `count` elements too. */
GS_API bool gs_verdict_compare(gs_verdict *verdict, void *got, void *want, size_t want_count);
/* The largest error of an element, or the error of the total where only that counts. */
GS_API double gs_verdict_error(const gs_verdict *verdict);
/* The error's norm against the reference's. */
GS_API double gs_verdict_norm(const gs_verdict *verdict);
