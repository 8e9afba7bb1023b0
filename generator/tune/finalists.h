/* Who runs in the finals. */
#pragma once

#include "tune/race.h"
#include "tune/ranked.h"
#include "tune/study.h"

enum { FINALISTS_RANKED = 8 }; /* the winner and the runners-up of a lock entry */

typedef struct {
    Variant variant;
    Digest behaviour;
    Result results[RACE_MAX_ROUNDS];
    bool rejected;
    Candidate vetted;
} Finalist;

typedef struct {
    const Trial *trial;
    double score; /* less the device's drift */
} Seed;

typedef struct {
    Study *study;
    Finalist items[RACE_MAX_RACERS];
    size_t count;
    Seed *ranked; /* the trials that passed, best first */
    size_t ranked_count;
    size_t next; /* the first of those not yet considered */
    Arena arena;
} Finalists;

Finalists *finalists_new(Study *study);
/* Ranks the trials. Those that ran while the device's speed was changing are timed again. */
bool finalists_seed(Finalists *finalists, Error *error);
void finalists_free(Finalists *finalists);
/* Replaces the list with the next best trials, and the `invited` that are not NULL. */
bool finalists_draw(Finalists *finalists, const Config *invited[2], Error *error);
/* Rejects those that fail their vetting. */
bool finalists_vet(Finalists *finalists, Error *error);
/* Notes it in the study's run. */
void finalists_reject(Finalists *finalists, Finalist *finalist, const Result *result,
                      const char *where);
/* NULL if it is not among them. */
Finalist *finalists_find(Finalists *finalists, const Config *config);
