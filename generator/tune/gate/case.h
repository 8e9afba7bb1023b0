/* What the checks are written with. A case is a size, a set of inputs, and a way to lay them out.
 */
#pragma once

#include "tune/cost.h"
#include "tune/gate.h"

enum { LAUNCHES_OF_A_CASE = 2 }; /* of each candidate */

/* One call of gate_run. */
typedef struct {
    Gate *gate;
    Tuner *tuner;
    const Job *job;
    Candidates all;
    Arguments arguments; /* the job's, at the first candidate's home */
    Reference reference; /* likewise */
    ProblemFacts usual;  /* of the right outputs there, on the script's own inputs */
    KnownCost known_cost;
    const char *check;         /* that is running */
    struct Round *early_round; /* of `races`, whose report is still to come */
    Arena *arena;
} GateRun;

typedef struct Case {
    Size size;
    const char *label; /* follows the size in a message, and tells cases apart; may be NULL */
    /* Changes an argument's fill or value, as `how` says. NULL for the script's own. */
    void (*vary)(const void *how, Argument *argument, size_t position);
    const void *how;
    int64_t seed; /* for a gs.python_init */
    Spacing spacing;
    Pattern pattern;
    Placement placement;
    unsigned char poison;
    Overlay overlay;
    bool in_graph;
    bool is_promised; /* the script says that its reference works here */
    bool is_ahead;    /* its data may have been computed during the search */
} Case;

typedef enum {
    CASE_PASSED,
    CASE_FAILED,
    CASE_UNDECIDED, /* the reference fails or cannot be trusted, or the launch is too large */
} CaseVerdict;

typedef struct CaseResult {
    CaseVerdict verdict;
    Result result;   /* unless it passed, its message says why */
    bool is_vacuous; /* zeros would have passed too */
    double ms;       /* of the reference and the launches, which are what grows with a size */
    Size lengths;    /* of the buffers */
    uint64_t answer; /* a hash of the right outputs */
} CaseResult;

typedef LIST(CaseResult *) CaseResults;

/* The candidates that meet at one size. */
typedef struct {
    Size size;
    Candidates group;
} SizeGroup;

typedef LIST(SizeGroup) SizeGroups;

/* case.c */

/* Sets `latest` for each candidate, and widens the range of each that passed. */
bool case_try(GateRun *run, const Case *test, Candidates group, Error *error);
/* The same, and it rejects those that fail. `is_decided` is cleared if any was left undecided. */
bool case_require(GateRun *run, const Case *test, Candidates group, bool *is_decided, Error *error);
/* case_require for every candidate that still stands, each at its small size. */
bool case_require_small(GateRun *run, Case test, bool *is_decided, Error *error);
/* The same, each at its home. */
bool case_require_homes(GateRun *run, Case test, Error *error);
/* Loads a problem on the lead device. */
bool case_load(const GateRun *run, const Problem *problem, Error *error);

/* The oracle must be ready. */
Problem case_problem(const Case *test, const Oracle *oracle, Arena *arena);
/* Opens an oracle for the case, and waits for it. Close it even if this fails. */
bool case_open_oracle(const GateRun *run, const Case *test, const Config *config, bool is_strict,
                      Oracle *oracle, Error *error);
/* Plans a candidate for the case, with the binaries of its home. False if they do not fit it,
 * unless the candidate is exact: it then has none yet. */
bool case_plan(const GateRun *run, const Case *test, const Candidate *candidate, Variant *variant);

/* gate.c */

void size_groups_add(SizeGroups *groups, Size size, Candidate *candidate, Arena *arena);
/* A failure in full: the check, the case, what was wrong, and the command that shows it again. */
const char *gate_describe(const GateRun *run, const Candidate *candidate, const Case *test,
                          const Result *failure);
void gate_reject(GateRun *run, Candidate *candidate, const Case *test, const Result *failure);
/* Notes for the lock file that the running check was not made in full. */
PRINTF_LIKE(2, 3) void gate_skip(const GateRun *run, const char *pattern, ...);

/* small.c */

/* Groups the standing candidates by sizes at which they pass: their `small`, shrunk until it is
 * within so many bytes and seconds. */
bool small_find(GateRun *run, double bytes, double seconds, SizeGroups *found, Error *error);
/* Whether a size of the gate's own choosing is cheap enough to be one among many. */
bool size_is_small(const GateRun *run, const Candidate *candidate, Size size);
/* Groups the candidate under each small size that leaves a tail, which its home may not. */
bool small_add_ragged(const GateRun *run, Candidate *candidate, SizeGroups *groups, Error *error);

/* doubt.c */

/* Makes undecided those failures of a loaded case that may be the reference's fault. */
bool doubt_failures(GateRun *run, const Case *test, const Oracle *oracle, const Problem *problem,
                    CaseResults failures, Error *error);

/* large.c */

/* Tries ever larger sizes, for as long as they are cheap or the script asks for them. */
bool try_larger_sizes(GateRun *run, Error *error);
/* After a failure at another size, lets the candidate serve its home alone, and says so. */
void gate_pin(GateRun *run, Candidate *candidate, const Case *test);

/* evidence.c */

void evidence_add(Gate *gate, const Problem *problem, ProblemFacts facts);
/* Each fails if some output's comparison could not: at the tuned size, or in any case at all. */
bool evidence_require_usual(const GateRun *run, Error *error);
bool evidence_require_any(const GateRun *run, Error *error);
