/* What the tuner and the kernels of check.cu exchange. */
#pragma once

enum { GS_MAX_OUTPUTS = 64, GS_MAX_REGIONS = 5 * 64 };

/* Memory that a launch must leave alone. */
typedef struct {
    gs_bits start;
    gs_bits bytes;
    gs_bits pattern; /* a guard holds this byte throughout; 0 for data, which is summed */
    gs_bits sum;     /* that it had; 0 for a guard */
} gs_region;

typedef struct {
    gs_bits got; /* addresses */
    gs_bits want;
    gs_bits count;
    gs_rule rule;
    gs_type type;
} gs_output;

/* What one check adds up. The report leaves it zeroed for the next. */
typedef struct {
    gs_bits sums[GS_MAX_REGIONS];
    gs_findings findings[GS_MAX_OUTPUTS];
} gs_totals;

typedef struct {
    gs_bits broken_inverted; /* the first region that changed, so that 0 means none */
    gs_findings findings[GS_MAX_OUTPUTS];
} gs_report;

/* How far the device has got. The coordinator shares this memory, and reads it after a death. */
typedef struct {
    long long ticket;
    long long tainted; /* an earlier variant wrote where it should not, so this one may be sound */
} gs_pulse;
