#include "tune/finals/race.h"

#include "base/memory.h"
#include "runtime/samples.h"

#include <math.h>

#define TIE 0.005     /* a smaller gain does not unseat the incumbent */
#define PRECISE 0.001 /* with so small an error, more rounds would change nothing that matters */
#define HOPELESS 0.10
enum { LEAST_ROUNDS = 3, USUAL_ROUNDS = 5 };

static double relative(double score, double to) {
    return (score - to) / fmax(fabs(to), 1e-300);
}

/* A variant's scores against the middle score, in each round, of those that are still running. */
static size_t standings(const Race *race, const Scores *own, double *values) {
    size_t rounds = LESSER(own->rounds, race->rounds);
    for (size_t round = 0; round < rounds; round++) {
        double scores[RACE_MAX_VARIANTS];
        size_t count = 0;
        for (size_t i = 0; i < race->count; i++)
            if (is_in_race(&race->scores[i]))
                scores[count++] = race->scores[i].values[round];
        values[round] = relative(own->values[round], count ? gs_median(scores, count) : 1);
    }
    return rounds;
}

static double standing(const Race *race, const Scores *own) {
    double values[RACE_MAX_ROUNDS];
    return gs_median(values, standings(race, own, values));
}

/* The standard error of the gap between two variants, pooled over all that are running. */
static double gap_error(const Race *race) {
    double variance = 0;
    double running = 0;
    for (size_t i = 0; i < race->count; i++)
        if (is_in_race(&race->scores[i])) {
            double values[RACE_MAX_ROUNDS];
            variance += pow(gs_spread(values, standings(race, &race->scores[i], values)), 2);
            running++;
        }
    /* Standings among few variants understate the noise, and a median is noisier than a mean. */
    return 1.5 * sqrt(2 * variance / fmax(running - 1, 1) / fmax((double)race->rounds - 1, 1));
}

static const Scores *leader_of(const Race *race) {
    const Scores *leader = NULL;
    for (const Scores *own = race->scores; own < race->scores + race->count; own++)
        if (is_in_race(own) && (!leader || standing(race, own) < standing(race, leader)))
            leader = own;
    return leader;
}

static bool is_hopeless(const Scores *own, const Scores *leader) {
    for (size_t round = 0; round < own->rounds; round++)
        if (relative(own->values[round], leader->values[round]) < HOPELESS)
            return false;
    return own->rounds >= 2;
}

size_t race_turn(const Race *race, size_t turn) {
    return race->rounds % 2 ? race->count - 1 - turn : turn;
}

/* How many may go on after so many rounds. Near-equals would otherwise all run to the end. */
static size_t places_after(size_t rounds) {
    return rounds < LEAST_ROUNDS ? RACE_MAX_VARIANTS
           : rounds < 4          ? 12
           : rounds < 6          ? 8
           : rounds < 9          ? 5
                                 : 3;
}

static size_t count_ahead(const Race *race, const double *places, size_t of) {
    size_t ahead = 0;
    for (size_t i = 0; i < race->count; i++)
        ahead += is_in_race(&race->scores[i]) &&
                 (places[i] < places[of] || (places[i] == places[of] && i < of));
    return ahead;
}

bool race_end_round(Race *race, bool hurried) {
    race->rounds++;
    const Scores *leader = leader_of(race);
    if (!leader)
        return false;
    double error = gap_error(race);
    double places[RACE_MAX_VARIANTS];
    size_t running = 0;
    for (size_t i = 0; i < race->count; i++)
        places[i] = standing(race, &race->scores[i]);
    for (size_t i = 0; i < race->count; i++) {
        Scores *own = &race->scores[i];
        bool defends = own == race->incumbent;
        bool behind = race->rounds >= LEAST_ROUNDS && places[i] - places[leader - race->scores] >
                                                          3 * error + (defends ? TIE : PRECISE);
        if (is_in_race(own))
            own->beaten = is_hopeless(own, leader) || behind ||
                          (!defends && count_ahead(race, places, i) >= places_after(race->rounds));
        running += is_in_race(own);
    }
    bool decided = running == 1 || hurried || (race->rounds >= USUAL_ROUNDS && error < PRECISE);
    return race->rounds < RACE_MAX_ROUNDS && !(decided && race->rounds >= LEAST_ROUNDS);
}

double race_score(const Race *race, size_t position, size_t winner) {
    const Scores *best = &race->scores[winner];
    return gs_median(best->values, best->rounds) * (1 + standing(race, &race->scores[position])) /
           (1 + standing(race, best));
}

size_t race_ranking(const Race *race, size_t *order) {
    const Scores *winner = leader_of(race);
    const Scores *incumbent = race->incumbent;
    if (incumbent && is_in_race(incumbent) &&
        standing(race, incumbent) - standing(race, winner) <= fmax(TIE, 2 * gap_error(race)))
        winner = incumbent;
    double keys[RACE_MAX_VARIANTS];
    size_t count = 0;
    for (size_t i = 0; i < race->count; i++) {
        if (race->scores[i].failed)
            continue;
        /* Lasting longer counts first: a standing from few rounds may be luck. */
        keys[i] = &race->scores[i] == winner ? -INFINITY
                                             : fmin(standing(race, &race->scores[i]), 1e3) -
                                                   1e4 * (double)race->scores[i].rounds;
        size_t at = count++;
        for (; at > 0 && keys[order[at - 1]] > keys[i]; at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    return count;
}
