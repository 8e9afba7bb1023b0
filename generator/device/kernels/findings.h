/* What the tuner and the kernels of check.cu exchange. */
#pragma once

/* Memory that a launch must leave alone. */
typedef struct {
    unsigned long long start;
    unsigned long long bytes;
} gs_region;

typedef struct {
    unsigned long long count;
    unsigned long long first_inverted; /* so that zeroed memory means none */
} gs_mismatches;
