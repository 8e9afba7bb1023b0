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
    Problem other;      /* the same with other random inputs; it has no key if there are none */
    const Image *rival; /* may be NULL */
    bool ready;         /* all that these need is compiled */
    size_t cooked;      /* of the two problems, those whose data has been started on */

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
/* The one that judges this configuration: the exam itself, or a sibling. NULL on failure. */
Exam *exam_for(Exam *exam, const Config *config, Error *error);
/* Asks for what it needs, and sets `ready` once that is there. */
bool exam_advance(Exam *exam, Error *error);
/* The same, until it is. */
bool exam_wait(Exam *exam, Error *error);
/* Plans a variant, and gives the identity of its result if `key` is not NULL. */
bool exam_plan(Exam *exam, const Config *config, Variant *variant, Digest *key, Error *error);
/* Starts on the other inputs of a ready exam, so that the finals need not wait for them. */
void exam_cook_other_inputs(Exam *exam);

typedef enum { INPUTS_USUAL, INPUTS_OTHER } InputSet;

/* Compiles planned variants if need be, runs them in order on one device, and waits. A machine that
 * keeps failing is an error. */
bool exam_run(Exam *exam, InputSet inputs, Task *tasks, size_t count, Error *error);
