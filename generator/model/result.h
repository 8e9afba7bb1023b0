/* What became of one variant. A failure is a result like any other. */
#pragma once

#include "model/config.h"

typedef enum {
    STATUS_OK,
    STATUS_COMPILE_ERROR,
    STATUS_LAUNCH_ERROR,
    STATUS_CRASH,
    STATUS_TIMEOUT,
    STATUS_WRONG,
    STATUS_OVERRUN,
    STATUS_COUNT,
} Status;

/* How far a wrong output was, if every element of it was written and finite. */
typedef struct {
    const char *output;
    double error; /* the largest */
    double rel;   /* that would pass with the present abs; 0 if none would */
    double abs;   /* that would pass with the present rel */
    double norm;  /* the error's, against the reference's */
    double share; /* of the elements that missed */
    bool close;   /* so small beside the right values that it may be rounding */
} Miss;

/* A figure that was not measured is 0. */
typedef struct {
    Status status;
    const char *message; /* why it failed; may be NULL */
    double time_ms;      /* the median of the samples */
    double spread_ms;    /* a robust estimate of their standard deviation */
    double samples;
    double
        host_ms; /* that its launchers' own code takes in one call, which is no part of time_ms */
    double energy_mj; /* of one launch */
    double score;     /* the job's objective; lower is better */
    double compile_ms;
    double bench_ms;  /* checking and timing, on the wall clock */
    double at_s;      /* when it finished, from the start of its search */
    double timeout_s; /* the limit that it ran into */
    /* Of the first timed step's kernel and launch: */
    double registers;
    double local_bytes;
    double shared_bytes;
    double occupancy;
    double block_x;
    double block_y;
    double threads;
    double blocks;
    const Miss *miss; /* may be NULL */
    bool transient;   /* the machine failed and not the variant, so this is never kept */
} Result;

/* A result with its configuration. */
typedef struct {
    Settings config;
    Result result;
    Strings specialized; /* the kinds; only a summary has this */
} Finding;

typedef LIST(Finding) Findings;

typedef struct {
    const char *name; /* as Nsight Compute has it */
    double share;     /* of a warp's time */
} Stall;

/* From the hardware. Throughputs are shares of the peak. */
typedef struct {
    Settings config;
    double time_ms;
    double compute;
    double memory; /* of the busiest part of the memory system */
    double dram;
    double l1_hits;
    double l2_hits;
    double occupancy;
    double bank_conflicts;
    LIST(Stall) stalls; /* the chief ones */
} Counters;

extern const Schema as_status, as_result, as_finding, as_counters;

/* Those that no other beats on both time and energy, the quickest first. */
Findings findings_front(Findings findings, Arena *arena);

const char *status_name(Status status);

/* Whether the variant ran and did wrong, as against being too large or too slow. */
static inline bool status_is_fault(Status status) {
    return status == STATUS_CRASH || status == STATUS_WRONG || status == STATUS_OVERRUN;
}

/* Both are false, for use in a return statement. The message lives in the arena. */
PRINTF_LIKE(4, 5)
void result_set_failure(Result *result, Arena *arena, Status status, const char *pattern, ...);
#define result_fail(...) (result_set_failure(__VA_ARGS__), false)

/* The member of that name, or NULL if it is no figure. */
double *result_figure(Result *result, const char *name);
/* To the digits that are written. */
void result_round(Result *result);
