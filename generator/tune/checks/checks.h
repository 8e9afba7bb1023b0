/* Each check is a file here, and a row of the table in tune/gate.c. */
#pragma once

#include "tune/gate/case.h"

/* Each rejects the candidates that fail it. */
bool check_data(GateRun *run, Error *error);
bool check_scalars(GateRun *run, Error *error);
bool check_reads(GateRun *run, Error *error);
bool check_in_place(GateRun *run, Error *error);
bool check_sizes(GateRun *run, Error *error);
bool check_races(GateRun *run, Error *error);

/* These start on what their check will need. */
void check_data_prepare(Gate *gate, const Oracle *oracle);
void check_races_prepare(Gate *gate, const Oracle *oracle);
bool check_races_begin(GateRun *run, Error *error);

/* Gives a buffer of reals that has no stated fill values of both signs. */
void check_data_make_signed(Argument *argument);
