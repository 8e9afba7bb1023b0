/* What variants are judged against at one size: the reference, and the problem made from it. */
#pragma once

#include "tune/rig.h"

enum { EXAM_INIT, EXAM_CALL, EXAM_CHECKER, EXAM_TIMER, EXAM_BUILDS };

typedef struct {
    Rig *rig;
    Place place;
    Digest conditions; /* that all results at this size share */
    Digest series;     /* under which the store lists them */
    Problem problem;
    bool ready; /* all that the problem needs is compiled */

    Variant anchor; /* the configuration whose arguments the reference gets */
    Digest data;
    Reference reference;
    Variant reference_kernel;
    Build *builds[EXAM_BUILDS];
    Arena arena;
} Exam;

/* Compiles nothing yet. Close it even if this fails. */
bool exam_open(Exam *exam, Rig *rig, const Config *anchor, Size size, Error *error);
void exam_close(Exam *exam);
/* Asks for what it needs, and sets `ready` once that is there. */
bool exam_advance(Exam *exam, Error *error);
/* Plans a variant, and gives the identity of its result if `key` is not NULL. */
bool exam_plan(const Exam *exam, const Config *config, Variant *variant, Digest *key, Error *error);
/* A ready problem with other random inputs. False if it has none, or if its answers are fixed. */
bool exam_other_inputs(Exam *exam, Problem *other);

/* Compiles planned variants if need be, runs them in order on one device, and waits. `problem` is
 * the exam's own or one made from it. A machine that keeps failing is an error. */
bool exam_run(Exam *exam, const Problem *problem, Task *tasks, size_t count, Error *error);
