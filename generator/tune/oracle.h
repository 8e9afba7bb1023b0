/* What variants are judged against at one size: the reference, and the problem made from it. */
#pragma once

#include "tune/scheduler.h"

/* The comparisons of the script's own come after these. */
enum { ORACLE_INIT, ORACLE_CALL, ORACLE_RIVAL, ORACLE_CHECKER, ORACLE_TIMER, ORACLE_JUDGES };

typedef struct Oracle {
    Scheduler *scheduler;
    Place place;
    Digest conditions; /* that all results at this size share */
    Digest series;     /* under which the store lists them */
    Problem problem;
    const Image *rival;  /* may be NULL */
    bool ready;          /* all that these need is compiled */
    bool is_precomputed; /* its data has been started on */
    bool is_strict;      /* set before it advances: a C reference traps on undefined arithmetic */

    Variant anchor; /* the configuration whose arguments the reference gets */
    Variant probe;
    Digest data;
    Reference reference;
    Variant reference_kernel;
    Build *builds[ORACLE_JUDGES + GS_MAX_ARGUMENTS];
    struct Oracle *sibling; /* for other values of the parameters that the reference depends on */
    Arena arena;
} Oracle;

/* Compiles nothing yet. Close it even if this fails. */
bool oracle_open(Oracle *oracle, Scheduler *scheduler, const Config *anchor, Size size,
                 Error *error);
void oracle_close(Oracle *oracle);
/* Whether the configuration has the values of the parameters that this oracle's reference got. */
bool oracle_judges(const Oracle *oracle, const Config *config);
/* The one that judges this configuration: the oracle itself, or a sibling. NULL on failure. */
Oracle *oracle_for(Oracle *oracle, const Config *config, Error *error);
/* Asks for what it needs, and sets `ready` once that is there. */
bool oracle_advance(Oracle *oracle, Error *error);
/* The same, until it is. */
bool oracle_wait(Oracle *oracle, Error *error);
/* Plans a variant, and gives the identity of its result if `key` is not NULL. */
bool oracle_plan(Oracle *oracle, const Config *config, Variant *variant, Digest *key, Error *error);

/* Compiles planned variants if need be, runs them in order on one device, and waits. A machine that
 * keeps failing is an error. A task that has no problem gets the oracle's. */
bool oracle_run(Oracle *oracle, Task *tasks, size_t count, Error *error);
