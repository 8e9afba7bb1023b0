/* Who runs in the finals. */
#pragma once

#include "tune/race.h"
#include "tune/ranked.h"
#include "tune/study.h"

enum { FINALISTS_RANKED = 8 }; /* the winner and the runners-up of a lock entry */

typedef struct {
    Variant variant;
    Variant portable; /* compiled early, for the gate to find */
    Digest behaviour;
    Result results[RACE_MAX_ROUNDS];
    Candidate candidate;
    bool has_passed; /* the gate */
    bool is_invited; /* and not drawn for its place in the search */
    bool rejected;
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
/* Fills the empty places with the next best trials. */
bool finalists_draw(Finalists *finalists, Error *error);
/* Adds one that takes no place from the others, unless it is NULL or is known to fail. */
bool finalists_invite(Finalists *finalists, const Config *config, Error *error);
/* Puts through the gate those that have not passed it yet, and rejects any that fail. */
bool finalists_check(Finalists *finalists, Error *error);
/* Notes it in the study's run. */
void finalists_reject(Finalists *finalists, Finalist *finalist, const Result *result);
/* Gives whether there were any. */
bool finalists_remove_rejected(Finalists *finalists);
/* How many of them were drawn from the search. */
size_t finalists_drawn(const Finalists *finalists);
bool finalists_were_rejected(const Finalists *finalists, const Config *config);
/* NULL if it is not among them. */
Finalist *finalists_find(Finalists *finalists, const Config *config);
