/* What a command found, as --json prints it, and from that as a table. */
#pragma once

#include "tune/tune.h"

typedef struct {
    const char *name;
    int64_t count;
} Tally;

typedef struct {
    Size size;
    const LockEntry *entry;
    const Finding *leader; /* the best so far, where there were no finals */
    size_t measured;
    size_t reused;
    Findings trials;
    const char *stopped; /* why the search ended; NULL if there was none */
    double search_s;
    LIST(Tally) failures;
    Strings advice;
    bool is_rechecked; /* the lock file's entry went through the gate again */
    Findings front;    /* where the job has several objectives */
    Settings chosen;   /* the values of gs.one_of */
} SizeSummary;

/* For --profile. */
typedef struct {
    Profile tuner;
    double total_s;
    double emitting_s;
    double loading_s;
    double measuring_s;
    double compiling_s;
    size_t compiled;
    size_t compilations;
    size_t workers;
} Timing;

typedef struct {
    const char *job;
    const char *device;
    bool cpu_times;
    Objective objective;
    ReferenceKind reference;
    LIST(SizeSummary) results;
    const Timing *profile;
} Summary;

extern const Schema as_summary, as_tallies;

/* Each copies what it needs into the arena. */
SizeSummary summary_of_search(const Search *search, Size size, bool with_trials, Arena *arena);
SizeSummary summary_of_tuned(const Tuned *tuned, bool with_trials, Arena *arena);

/* `hardware` may be NULL. */
bool summary_print(const Job *job, const SizeSummary *summary, const char *gpu,
                   const Hardware *hardware, Error *error);

Timing summary_timing(const Tuner *tuner, double total, double emitting);
void summary_print_timing(const Timing *timing);
