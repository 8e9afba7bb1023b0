/* What variants are judged against at one size: the reference, and the problem made from it. */
#pragma once

#include "tune/rig.h"

/* The comparisons of the script's own come after these. */
enum { EXAM_INIT, EXAM_CALL, EXAM_RIVAL, EXAM_CHECKER, EXAM_TIMER, EXAM_JUDGES };

typedef struct Exam {
    Rig *rig;
    Place place;
    Digest conditions; /* that all results at this size share */
    Digest series;     /* under which the store lists them */
    Problem problem;
    const Image *rival; /* may be NULL */
    bool ready;         /* all that these need is compiled */
    bool is_cooked;     /* its data has been started on */
    bool is_strict;     /* set before it advances: a C reference traps on undefined arithmetic */

    Variant anchor; /* the configuration whose arguments the reference gets */
    Variant probe;
    Digest data;
    Reference reference;
    Variant reference_kernel;
    Build *builds[EXAM_JUDGES + GS_MAX_ARGUMENTS];
    struct Exam *sibling; /* for other values of the parameters that the reference depends on */
    Arena arena;
} Exam;

/* Compiles nothing yet. Close it even if this fails. */
bool exam_open(Exam *exam, Rig *rig, const Config *anchor, Size size, Error *error);
void exam_close(Exam *exam);
/* Whether the configuration has the values of the parameters that this exam's reference got. */
bool exam_judges(const Exam *exam, const Config *config);
/* The one that judges this configuration: the exam itself, or a sibling. NULL on failure. */
Exam *exam_for(Exam *exam, const Config *config, Error *error);
/* Asks for what it needs, and sets `ready` once that is there. */
bool exam_advance(Exam *exam, Error *error);
/* The same, until it is. */
bool exam_wait(Exam *exam, Error *error);
/* Plans a variant, and gives the identity of its result if `key` is not NULL. */
bool exam_plan(Exam *exam, const Config *config, Variant *variant, Digest *key, Error *error);

/* Compiles planned variants if need be, runs them in order on one device, and waits. A machine that
 * keeps failing is an error. A task that has no problem gets the exam's. */
bool exam_run(Exam *exam, Task *tasks, size_t count, Error *error);
