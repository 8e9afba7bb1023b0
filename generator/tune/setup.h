/* What a device needs before it can judge variants at one size. */
#pragma once

#include "tune/tuner.h"

enum { SETUP_INIT, SETUP_CALL, SETUP_CHECK, SETUP_TIMER, SETUP_BUILDS };

typedef struct {
    Tuner *tuner;
    Place place;
    bool is_check;   /* a check size, which must not displace the tuned size's data */
    Digest identity; /* of all that results at this size share */
    Digest series;   /* under which the store lists them */
    json_t *problem; /* NULL until all that it needs is compiled */

    Variant anchor; /* the configuration whose arguments the reference gets */
    json_t *fixed_arguments;
    json_t *reference;
    Variant reference_kernel;
    Build *builds[SETUP_BUILDS];
} Setup;

/* Compiles nothing yet. Close it even if this fails. */
bool setup_open(Setup *setup, Tuner *tuner, const Config *anchor, const json_t *size, Error *error);
void setup_close(Setup *setup);
/* Asks for what it needs, and sets `problem` once that is there. */
bool setup_advance(Setup *setup, Error *error);
bool setup_wait(Setup *setup, Error *error);
/* Plans a variant, and gives the identity of its result. */
bool setup_plan(const Setup *setup, const Config *config, Variant *variant, Digest *key,
                Error *error);
/* Compiles a planned variant if need be, checks it, and times it unless `samples` is 0. */
bool setup_measure(Setup *setup, Variant *variant, size_t samples, Result *result, Arena *arena,
                   Error *error);
