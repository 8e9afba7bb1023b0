/* Looks for specialized variants that beat a plain one at one size. See docs/specializing.md. */
#pragma once

#include "tune/size_tuner.h"

/* What to look for. */
typedef struct {
    Configs plain; /* that may be specialized; the first is the one to beat */
    Configs known; /* specialized ones that have won before; the first wins a tie */
    bool exact;    /* one that serves this size alone */
    bool wide;     /* one that serves others too */
    bool is_brief; /* try only the likeliest ways */
} Aim;

/* Each is NULL if nothing beat the plain one. The exact one has beaten the wide one too. */
typedef struct {
    Candidate *exact;
    Candidate *wide;
} Specialized;

/* They are timed, and have yet to pass the gate. `left_out` gains the reasons why some kinds could
 * not be tried, in the set's arena. */
bool specializer_find(SizeTuner *size_tuner, Aim aim, CandidateSet *set, Specialized *found,
                      Pairs *left_out, Error *error);

/* Puts them through the gate. Compiled-in sizes can hide a fault, so each stands only if its
 * configuration passes unspecialized too. */
bool specializer_check(Gate *gate, Candidates specialized, CandidateSet *set, Error *error);

/* Puts it at the head of a chain, unless it is NULL or has failed. */
void specializer_prefer(Candidate **chain, Candidate *specialized);
