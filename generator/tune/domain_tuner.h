/* The tuning of a whole domain: searches at a few sizes, the best of those measured at many, and a
 * portfolio and a tree that are fitted to that, checked, and scored on sizes of their own. */
#pragma once

#include "tune/study.h"

typedef struct {
    const LockEntry *entry;
    size_t measured;
    size_t reused;
} DomainResult;

/* The entry lives in the arena. Finding nothing valid is an ERROR_CHECK. */
bool domain_tuner_run(DomainResult *outcome, Scheduler *scheduler, const StudyOptions *options,
                      Arena *arena, Error *error);
