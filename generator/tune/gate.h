/* The gate: the checks that a variant must pass before it may ship. See docs/checks.md. */
#pragma once

#include "device/sanitizer.h"
#include "tune/candidate.h"
#include "tune/oracle.h"

/* What the right outputs have shown so far of whether one output's comparison can fail. */
typedef struct {
    bool is_finite;
    bool refuses_zeros;
    bool is_varied; /* within one set of inputs */
    bool changes;   /* from one set to another */
    bool has_hash;
    int64_t hash;
} Evidence;

/* It lasts for all the sizes of a job, since they share most of their finalists. */
typedef struct {
    Tuner *tuner;
    const char *command; /* that tunes this job again, for messages */
    Strings only;        /* if not empty, just these checks run, and at the very size given */

    Pairs skipped;     /* as a lock entry has them */
    DigestMap results; /* of each configuration in each case that it has met */
    DigestMap faults;  /* for a configuration, a size at which it was wrong */
    Evidence evidence[GS_MAX_ARGUMENTS];
    Sanitizer sanitizer;
    bool lacks_sanitizer;
    bool has_seen_race;
    size_t rejections;
    Digest prepared; /* the conditions that gate_prepare saw last */
    Arena arena;
} Gate;

void gate_close(Gate *gate);
/* Starts on what is slow to start, while a search goes on. The oracle must be ready. */
void gate_prepare(Gate *gate, const Oracle *oracle);
/* Checks those that stand and have not passed yet. A candidate's failure is no error, but a
 * comparison that could not fail is one. */
bool gate_run(Gate *gate, Candidates candidates, Arena *arena, Error *error);

/* From now on, the configuration must pass at that size wherever it would serve it. */
void gate_note_fault(Gate *gate, const Config *config, Size size);
/* Such a size, for this configuration or its plain one; NULL if there is none. */
Size *gate_fault_of(const Gate *gate, const Config *config);
/* Whether the entry holds a variant that serves more than its home, and has since been wrong. */
bool gate_doubts(const Gate *gate, const LockEntry *entry);