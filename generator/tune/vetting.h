/* What a variant must pass before it may ship: other inputs, and other sizes. */
#pragma once

#include "tune/edges.h"
#include "tune/exam.h"

typedef struct {
    Config config;
    Result failure;    /* STATUS_OK unless it must be dropped */
    const char *where; /* it failed */
    Size checked;      /* the largest value of each size at which it passed */
    Size limit;        /* on some sizes, if it failed only beyond them */
} Candidate;

typedef LIST(Candidate) Candidates;

/* `exam` is at the size that they were timed at, where `ms` is about the time of each. */
bool vetting_run(Exam *exam, Candidates candidates, double ms, Arena *arena, Error *error);
