/* The default: everything if the budget covers it, and otherwise what a Gaussian process expects to
 * gain most. Every other proposal stays in one basin: that of the best while it pays, and then the
 * next that has not been searched. */
#include "search/basins.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_SPACE = 256,  /* with no budget, this many are simply all tried */
    OPENING_TRIALS = 4, /* before the model has a say, which takes one result fewer */
    OPENING_DRAWS = 48, /* from which each of those is picked */
    BASIN_PATIENCE = 8, /* results with no gain, after which the best's basin is left */
    LISTED_CANDIDATES = 3072,
    UNLISTED_CANDIDATES = 512,
    LEADERS = 4, /* whose neighbours are always candidates */
    MAX_NEIGHBOURS = 256,
    NEIGHBOURS_PER_PARAMETER = 64,
    PATIENCE = 120,
};
/* In the opening, these weigh against the number of values that repeat. */
#define RAGGED_PENALTY 6
#define PRIOR_WEIGHT 3
#define RAGGED_DISCOUNT 0.3 /* on an expected gain, for each ragged value */
#define UNLIKELY_GAIN 0.02f /* in standard deviations of the normal scores */

typedef struct {
    Budget budget;
    bool covers_space;
    size_t next_history;
    size_t next_hint;
    Surrogate *surrogate;
    size_t seen;         /* trials of the search that the surrogate has been offered */
    size_t restart_at;   /* a count of finished trials */
    const Trial *leader; /* the neighbours of these two are among the candidates */
    const Trial *centre;
    size_t picks;
    bool has_all; /* the whole space is */
    bool taken[SURROGATE_MAX_CANDIDATES];
} Auto;

static void *open_auto(const Strategy *strategy, Search *search, Budget budget) {
    (void)strategy;
    Auto *self = memory_new(1, sizeof *self);
    size_t affordable = budget.evals ? search->count + budget.evals : SMALL_SPACE;
    self->budget = budget;
    self->covers_space = budget.seconds == 0 && space_is_listed(search->space) &&
                         space_count(search->space) <= (double)affordable;
    self->has_all =
        space_is_listed(search->space) && space_count(search->space) <= 1.5 * LISTED_CANDIDATES;
    return self;
}

static void close_auto(void *state) {
    surrogate_free(((Auto *)state)->surrogate);
    free(state);
}

static void add_neighbours(Auto *self, Search *search, const Trial *trial) {
    if (self->has_all)
        return;
    Configs neighbours = space_neighbours(search->space, &trial->config, NEIGHBOURS_PER_PARAMETER);
    EACH(neighbour, neighbours)
        if (random_below(&search->random, neighbours.count) < MAX_NEIGHBOURS)
            surrogate_add_candidate(self->surrogate, neighbour);
    free(neighbours.items);
}

/* A mix of two good configurations. In a large space, random candidates are seldom near either. */
static void add_offspring(Auto *self, Search *search, const Trial *const *ranked, size_t parents) {
    const Parameters *parameters = space_parameters(search->space);
    Config child = ranked[random_below(&search->random, parents)]->config;
    const Config *other = &ranked[random_below(&search->random, parents)]->config;
    for (size_t i = 0; i < parameters->count; i++) {
        if (random_below(&search->random, 2))
            child.index[i] = other->index[i];
        if (random_below(&search->random, parameters->count) == 0)
            child.index[i] =
                (uint16_t)random_below(&search->random, parameters->items[i].values.count);
    }
    if (space_contains(search->space, &child))
        surrogate_add_candidate(self->surrogate, &child);
}

static void draw_candidates(Auto *self, Search *search, size_t finished) {
    const Trial *const *ranked = self->surrogate->trials;
    size_t wanted = space_is_listed(search->space) ? LISTED_CANDIDATES : UNLISTED_CANDIDATES;
    Config config;
    for (size_t i = 0; i < wanted; i++) {
        if (i % 3 && space_sample(search->space, &search->random, &config))
            surrogate_add_candidate(self->surrogate, &config);
        add_offspring(self, search, ranked, LESSER(finished, 2 * (size_t)LEADERS));
    }
    EACH(prior, search->priors)
        EACH(favourite, prior->favourites)
            if (space_contains(search->space, favourite))
                surrogate_add_candidate(self->surrogate, favourite);
    for (size_t i = 0; i < LESSER(finished, LEADERS); i++)
        add_neighbours(self, search, ranked[i]);
}

static void restart(Auto *self, Search *search) {
    size_t finished = search->count - search->outstanding;
    surrogate_learn(self->surrogate, search);
    memset(self->taken, 0, sizeof self->taken);
    for (uint64_t rank = 0; self->has_all && (double)rank < space_count(search->space); rank++) {
        Config config = space_at(search->space, rank);
        surrogate_add_candidate(self->surrogate, &config);
    }
    if (!self->has_all)
        draw_candidates(self, search, finished);
    self->seen = search->count;
    self->restart_at = finished + GREATER(finished / 4, 2);
    self->leader = self->centre = search->best;
}

static void catch_up(Auto *self, Search *search) {
    if (!self->surrogate)
        self->surrogate = surrogate_new(space_parameters(search->space), search->priors);
    bool full = self->surrogate->trial_count + search->count - self->seen > SURROGATE_MAX_TRIALS;
    if (full || search->count - search->outstanding >= self->restart_at)
        restart(self, search);
    while (self->seen < search->count)
        surrogate_add_trial(self->surrogate, search->trials[self->seen++]);
    if (self->leader != search->best)
        add_neighbours(self, search, search->best);
    self->leader = search->best;
    surrogate_predict(self->surrogate);
}

static int ragged_values(const Search *search, const Config *config) {
    const Parameters *parameters = space_parameters(search->space);
    int count = 0;
    for (size_t i = 0; i < parameters->count; i++)
        count += value_is_ragged(parameters->items[i].values.items[config->index[i]]);
    return count;
}

/* The untried candidate of a basin that is expected to beat its value by most, or -1. */
static int pick(Auto *self, const Search *search, const Basin *basin) {
    const Surrogate *surrogate = self->surrogate;
    int chosen = -1;
    double most = -1;
    for (size_t i = 0; i < surrogate->candidate_count; i++) {
        const Config *config = &surrogate->candidates[i];
        if (self->taken[i] || !basin_offers(basin, config))
            continue;
        double worth = surrogate_gain(surrogate, i, basin->value);
        for (int left = worth > most ? ragged_values(search, config) : 0; left; left--)
            worth *= RAGGED_DISCOUNT;
        if (self->budget.seconds > 0)
            worth /= sqrt(cost_predict(&search->cost, config));
        if (worth > most && !(self->taken[i] = search_find(search, config) != NULL)) {
            most = worth;
            chosen = (int)i;
        }
    }
    return chosen;
}

static size_t idle_results(const Search *search) {
    return search->count - search->outstanding - search->improved_at;
}

/* As many results as are outstanding were asked for before the best was known, and say nothing of
 * its basin. */
static int pick_locally(Auto *self, Search *search) {
    Basin basin = {self->surrogate->best, search->best};
    if (idle_results(search) >= BASIN_PATIENCE + search->outstanding)
        basin = basin_find_unspent(self->surrogate);
    if (!basin.centre)
        return -1;
    if (basin.centre != self->centre && basin.centre != self->leader && !self->has_all) {
        add_neighbours(self, search, self->centre = basin.centre);
        surrogate_predict(self->surrogate);
    }
    return pick(self, search, &basin);
}

static bool has_converged(const Auto *self, const Search *search, float gain) {
    size_t patience = GREATER(PATIENCE, search->improved_at / 2);
    return !self->budget.evals && self->budget.seconds == 0 &&
           idle_results(search) >= (gain < UNLIKELY_GAIN ? patience : 3 * patience);
}

static Answer ask_model(Auto *self, Search *search, Config *proposal) {
    catch_up(self, search);
    Basin everywhere = {self->surrogate->best};
    int chosen = pick(self, search, &everywhere);
    float gain = chosen < 0 ? 0 : surrogate_gain(self->surrogate, (size_t)chosen, everywhere.value);
    if (has_converged(self, search, gain)) {
        const char *reason = arena_format(
            &search->arena,
            "the last %zu results brought no gain of 0.5%%, and the model expects none",
            search->count - search->improved_at);
        return search->outstanding ? ANSWER_WAIT : search_stop(search, reason);
    }
    int local = self->picks++ % 2 ? pick_locally(self, search) : -1;
    if (chosen < 0)
        return search_fresh(search, proposal) ? ANSWER_PROPOSAL : search_run_dry(search);
    *proposal = self->surrogate->candidates[local < 0 ? chosen : local];
    return ANSWER_PROPOSAL;
}

/* How well a configuration would add to the first few: it should have values that they lack, none
 * that is ragged, and the priors' favour. */
static double novelty(const Search *search, const Config *config) {
    double score = -RAGGED_PENALTY * ragged_values(search, config);
    for (size_t i = 0; i < space_parameters(search->space)->count; i++)
        for (size_t k = 0; k < search->count; k++)
            score -= search->trials[k]->config.index[i] == config->index[i];
    EACH(prior, search->priors)
        score -= PRIOR_WEIGHT * prior_predict(prior, config) / (float)search->priors.count;
    return score;
}

static bool pick_opening(Search *search, Config *proposal) {
    Config other;
    if (!search_fresh(search, proposal))
        return false;
    for (int i = 1; i < OPENING_DRAWS && search_fresh(search, &other); i++)
        if (novelty(search, &other) > novelty(search, proposal))
            *proposal = other;
    EACH(prior, search->priors)
        EACH(favourite, prior->favourites)
            if (!search_find(search, favourite) && space_contains(search->space, favourite) &&
                novelty(search, favourite) > novelty(search, proposal))
                *proposal = *favourite;
    return true;
}

static Answer ask_auto(void *state, Search *search, Config *proposal, Error *error) {
    Auto *self = state;
    search->blind = self->covers_space;
    if (!self->covers_space && !search_gather_priors(search, error))
        return ANSWER_ERROR;
    if (search_next_of(search, &search->history, &self->next_history, proposal) ||
        search_next_of(search, &search->hints, &self->next_hint, proposal))
        return ANSWER_PROPOSAL;
    if (!self->covers_space && search->count >= OPENING_TRIALS &&
        search->count - search->outstanding >= OPENING_TRIALS - 1)
        return ask_model(self, search, proposal);
    bool found =
        self->covers_space ? search_fresh(search, proposal) : pick_opening(search, proposal);
    return found ? ANSWER_PROPOSAL : search_run_dry(search);
}

const Strategy strategy_auto = {"auto", open_auto, ask_auto, close_auto, NULL};
