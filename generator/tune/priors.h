/* Where priors come from: the files of --prior, and the runs that a store holds. */
#pragma once

#include "search/prior.h"
#include "store/store.h"

/* What is being tuned. Under `replay` there are only parameters. */
typedef struct {
    const Parameters *parameters;
    const char *job;
    Size size;
    Objective objective;
} Subject;

/* Each is a recording or a store. */
bool priors_from_files(Priors *priors, Strings paths, Subject subject, Arena *arena, Error *error);
/* From the few of these runs whose sizes are nearest. */
bool priors_from_runs(Priors *priors, Store *store, Runs runs, Subject subject, Arena *arena,
                      Error *error);
