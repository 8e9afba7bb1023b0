/* What a check is. model/checks.h lists them. */
#pragma once

#include "tune/gate/case.h"

typedef struct {
    bool (*run)(GateRun *run, Error *error); /* rejects the candidates that fail it */
    /* These start on what it will need, and may be NULL. */
    void (*prepare)(Gate *gate, const Oracle *oracle); /* during the search */
    bool (*begin)(GateRun *run, Error *error); /* before the first check; `run` always follows */
} GateCheck;

#define CHECK_DECLARATION(name) extern const GateCheck check_##name;
CHECKS(CHECK_DECLARATION)

/* Gives a buffer of reals that has no stated fill values of both signs. */
void check_data_make_signed(Argument *argument);
