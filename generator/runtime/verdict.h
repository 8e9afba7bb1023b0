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
/* From `want` and `findings`. It sets the complaint if it is false. */
GS_API bool gs_verdict_reach(gs_verdict *verdict);
/* The same from buffers on the CPU, which it may sort. `want` has `count` elements too. */
GS_API bool gs_verdict_compare(gs_verdict *verdict, void *got, void *want, size_t want_count);
/* The error's norm against the reference's. */
GS_API double gs_verdict_norm(const gs_verdict *verdict);
