/* What variants are judged against at one size: the reference, and the problem made from it. */
#pragma once

#include "tune/tuner.h"

/* What is compiled for it. One that the job lacks has no units. The first two are the user's C. */
typedef enum {
    ORACLE_INIT,
    ORACLE_CALL,
    ORACLE_STEPS, /* a reference that runs on the device */
    ORACLE_RIVAL,
    ORACLE_JUDGES,
    ORACLE_CHECKER,
    ORACLE_TIMER,
    ORACLE_PROBES,
    ORACLE_PARTS
} OraclePart;

typedef struct Oracle {
    Tuner *tuner;
    Place place;
    Digest conditions; /* that all results at this size share */
    Digest series;     /* under which the store lists them */
    Problem problem;
    bool ready;          /* all its parts are compiled, and its problem is whole */
    bool is_precomputed; /* its data has been started on */
    Variant anchor;      /* the configuration whose arguments the reference gets */
    Digest data;
    Reference reference;
    Variant parts[ORACLE_PARTS];
    struct Oracle *sibling; /* for other values of the parameters that the reference depends on */
    Arena arena;
} Oracle;

/* Opens the one that judges this configuration, and compiles nothing yet. Close it even if this
 * fails. */
bool oracle_open(Oracle *oracle, Tuner *tuner, const Config *config, Place place, size_t dataset,
                 Error *error);
/* Before it advances: makes a C reference trap on undefined arithmetic. */
void oracle_make_strict(Oracle *oracle);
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

/* Gives each task the problem that judges its variant, runs them as tuner_run does, and scores
 * them. */
bool oracle_run(Oracle *oracle, Task *tasks, size_t count, Error *error);
/* The same for configurations, each with a task that has no variant. They are compiled in batches.
 */
bool oracle_run_configs(Oracle *oracle, Configs configs, Task *tasks, Error *error);
