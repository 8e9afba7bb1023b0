/* Picks a winner from finalists that are timed in turn, round after round. It sees only numbers.
 * Scores are compared within a round, so a change of the device's speed between rounds cancels. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { RACE_MAX_VARIANTS = 40, RACE_MAX_ROUNDS = 16 };

typedef struct {
    double values[RACE_MAX_ROUNDS];
    size_t rounds;
    bool beaten; /* it runs no more rounds */
    bool failed; /* the owner sets this; it then has no place at all */
} Scores;

typedef struct {
    Scores scores[RACE_MAX_VARIANTS];
    size_t count;
    size_t rounds;
    const Scores *incumbent; /* wins a tie; may be NULL */
} Race;

static inline bool is_in_race(const Scores *own) {
    return !own->beaten && !own->failed;
}

/* The variant whose turn it is. Rounds run forward and backward by turns. */
size_t race_turn(const Race *race, size_t turn);
/* Call when every running variant has a new score. False once the race is decided. `hurried` says
 * that it has taken long enough for a rougher answer to do. */
bool race_end_round(Race *race, bool hurried);
/* Fills in the positions of those that did not fail, the winner first, and gives their number. */
size_t race_ranking(const Race *race, size_t *order);
/* A variant's score on the scale of the winner's median, whichever rounds it ran. Needs scores
 * above 0. */
double race_score(const Race *race, size_t position, size_t winner);
