/* A variant that may ship. It is compiled alone, as it would ship. */
#pragma once

#include "tune/tuner.h"

enum { LOCKED_DIGITS = 4 }; /* of a figure in a lock entry */

typedef struct Candidate {
    Config config;
    Size home;                 /* where it is timed */
    Variant variant;           /* at home */
    Ranked ranked;             /* its owner sets the figures, and the gate sets the range */
    Result failure;            /* STATUS_OK until it has failed */
    bool has_passed;           /* the gate */
    bool is_invited;           /* to the finals, and not drawn for its place in the search */
    struct Candidate *general; /* as in a Ranked */
    /* For the checks: */
    Size small;     /* a size like its home, at which it passes and a case costs little */
    bool is_pinned; /* it may serve its home alone */
    const struct CaseResult *latest;
} Candidate;

typedef LIST(Candidate *) Candidates;

/* Owns candidates. */
typedef struct {
    Tuner *tuner;
    Candidates all;
    Arena arena;
} CandidateSet;

/* Plans one that took about so long at its home, and starts compiling it. NULL on failure. */
Candidate *candidate_new(CandidateSet *set, const Config *config, Size home, double ms,
                         Error *error);
void candidate_set_free(CandidateSet *set);

/* Takes its figures from a result. */
void candidate_set_figures(Candidate *candidate, const Result *result);
/* NULL if it is not among them. */
Candidate *candidates_find(Candidates candidates, const Config *config);
bool candidates_have(Candidates candidates, const Candidate *candidate);
/* Those that have not failed. */
Candidates candidates_standing(Candidates candidates, Arena *arena);

static inline bool candidate_stands(const Candidate *candidate) {
    return candidate->failure.status == STATUS_OK;
}

/* Its home is compiled in. The checks compile it again for each other size that they try. */
static inline bool candidate_is_exact(const Candidate *candidate) {
    return specialization_is_exact(candidate->config.special);
}
