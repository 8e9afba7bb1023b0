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

/* The exam's size, where one launch of all the candidates takes so long. */
Yardstick vetting_yardstick(const Exam *exam, double ms);
/* `exam` is at the size that they were timed at. */
bool vetting_run(Exam *exam, Candidates candidates, Yardstick yardstick, Arena *arena,
                 Error *error);
