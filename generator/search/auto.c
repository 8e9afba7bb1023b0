/* The default: everything if the budget covers it, and otherwise whatever a Gaussian process
 * expects to improve most on the best so far. */
#include "search/surrogate.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum {
    SMALL_SPACE = 256,  /* with no budget, this many are simply all tried */
    FIRST_RESULTS = 6,  /* before the model has a say */
    OPENING_DRAWS = 48, /* from which each of those is picked */
    LOCAL_EVERY = 3,    /* so often, a pick changes one parameter of the best */
    LISTED_CANDIDATES = 3072,
    UNLISTED_CANDIDATES = 512,
    KEPT_TRIALS = 192, /* at a restart; the rest of the surrogate is room for new ones */
    LEADERS = 4,       /* whose neighbours are always candidates */
    MAX_NEIGHBOURS = 256,
    PATIENCE = 120,
};
#define UNLIKELY_GAIN 0.02f /* in standard deviations of the normal scores */

typedef struct {
    Budget budget;
    bool covers_space;
    size_t next_history;
    size_t next_hint;
    Surrogate *surrogate;
    size_t seen;       /* trials of the search that the surrogate has been offered */
    size_t restart_at; /* a count of finished trials */
    const Trial *leader;
    size_t picks;
    bool taken[SURROGATE_MAX_CANDIDATES];
} Auto;

static void *open_auto(const Strategy *strategy, Search *search, Budget budget) {
    (void)strategy;
    Auto *self = memory_new(1, sizeof *self);
    size_t affordable = budget.evals ? search->count + budget.evals : SMALL_SPACE;
    self->budget = budget;
    self->covers_space = budget.seconds == 0 && space_is_listed(search->space) &&
                         space_count(search->space) <= (double)affordable;
    return self;
}

static void close_auto(void *state) {
    surrogate_free(((Auto *)state)->surrogate);
    free(state);
}

static void add_neighbours(Auto *self, Search *search, const Trial *trial) {
    size_t count;
    Config *neighbours = space_neighbours(search->space, &trial->config, &count);
    for (size_t i = 0; i < count; i++)
        if (count <= MAX_NEIGHBOURS || random_below(&search->random, count) < MAX_NEIGHBOURS)
            surrogate_add_candidate(self->surrogate, &neighbours[i]);
    free(neighbours);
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

static void draw_candidates(Auto *self, Search *search, const Trial *const *ranked,
                            size_t finished) {
    bool listed = space_is_listed(search->space);
    size_t wanted = listed ? LISTED_CANDIDATES : UNLISTED_CANDIDATES;
    bool all = listed && space_count(search->space) <= 1.5 * (double)wanted;
    Config config;
    memset(self->taken, 0, sizeof self->taken);
    for (uint64_t rank = 0; all && (double)rank < space_count(search->space); rank++) {
        config = space_at(search->space, rank);
        surrogate_add_candidate(self->surrogate, &config);
    }
    for (size_t i = 0; !all && i < wanted; i++) {
        if (i % 3 && space_sample(search->space, &search->random, &config))
            surrogate_add_candidate(self->surrogate, &config);
        add_offspring(self, search, ranked, LESSER(finished, 8));
    }
    for (size_t i = 0; !all && i < LESSER(finished, LEADERS); i++)
        add_neighbours(self, search, ranked[i]);
}

static int by_result(const void *left, const void *right) {
    const Trial *a = *(const Trial *const *)left;
    const Trial *b = *(const Trial *const *)right;
    int order = trial_compare(a, b);
    return order ? order : memcmp(&a->config, &b->config, sizeof a->config);
}

/* The best half of `limit`, and an even spread of the rest. This is what bounds the cost. */
static size_t thin_out(const Trial *const *ranked, size_t count, size_t limit, const Trial **kept) {
    size_t half = limit / 2;
    for (size_t i = 0; i < LESSER(count, limit); i++)
        kept[i] = ranked[count <= limit || i < half
                             ? i
                             : half + (i - half) * (count - half) / (limit - half)];
    return LESSER(count, limit);
}

static void restart(Auto *self, Search *search) {
    size_t finished = search->count - search->outstanding;
    const Trial **ranked = memory_new(search->count, sizeof(const Trial *));
    const Trial *kept[KEPT_TRIALS];
    memcpy(ranked, search->trials, search->count * sizeof(const Trial *));
    qsort(ranked, search->count, sizeof(const Trial *), by_result);
    surrogate_restart(self->surrogate, kept, thin_out(ranked, finished, SIMILARITY_MAX_FIT, kept));
    size_t outstanding = LESSER(search->outstanding, KEPT_TRIALS / 4);
    for (size_t i = 0, count = thin_out(ranked, finished, KEPT_TRIALS - outstanding, kept);
         i < count; i++)
        surrogate_add_trial(self->surrogate, kept[i]);
    for (size_t i = 0; i < outstanding; i++)
        surrogate_add_trial(self->surrogate, ranked[finished + i]);
    draw_candidates(self, search, ranked, finished);
    free(ranked);
    self->seen = search->count;
    self->restart_at = finished + GREATER(finished / 4, 2);
    self->leader = search->best;
}

static void catch_up(Auto *self, Search *search) {
    if (!self->surrogate)
        self->surrogate = surrogate_new(space_parameters(search->space));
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

static bool is_neighbour(const Parameters *parameters, const Config *left, const Config *right) {
    int differences = 0;
    for (size_t i = 0; i < parameters->count; i++)
        differences += left->index[i] != right->index[i];
    return differences == 1;
}

/* The untried candidate that is worth most, or -1. `near` keeps to that trial's neighbours. */
static int pick(Auto *self, const Search *search, const Trial *near) {
    const Surrogate *surrogate = self->surrogate;
    int chosen = -1;
    double most = -1;
    for (size_t i = 0; i < surrogate->candidate_count; i++) {
        const Config *config = &surrogate->candidates[i];
        if (self->taken[i] ||
            (near && !is_neighbour(space_parameters(search->space), config, &near->config)))
            continue;
        double worth = surrogate->gain[i];
        if (self->budget.seconds > 0)
            worth /= sqrt(cost_predict(&search->cost, config));
        if (worth > most && !(self->taken[i] = search_find(search, config) != NULL)) {
            most = worth;
            chosen = (int)i;
        }
    }
    return chosen;
}

static bool has_converged(const Auto *self, const Search *search, float gain) {
    size_t idle = search->count - search->outstanding - search->improved_at;
    size_t patience = GREATER(PATIENCE, search->improved_at / 2);
    return !self->budget.evals && self->budget.seconds == 0 &&
           idle >= (gain < UNLIKELY_GAIN ? patience : 3 * patience);
}

static Answer ask_model(Auto *self, Search *search, Config *proposal) {
    catch_up(self, search);
    int chosen = pick(self, search, NULL);
    if (has_converged(self, search, chosen < 0 ? 0 : self->surrogate->gain[chosen])) {
        const char *reason = arena_format(
            &search->arena,
            "the last %zu results brought no gain of 0.5%%, and the model expects none",
            search->count - search->improved_at);
        return search->outstanding ? ANSWER_WAIT : search_stop(search, reason);
    }
    int local =
        ++self->picks % LOCAL_EVERY == 0 && search->best ? pick(self, search, search->best) : -1;
    if (chosen < 0)
        return search_fresh(search, proposal)
                   ? ANSWER_PROPOSAL
                   : search_stop(search, "no untried configuration turns up");
    *proposal = self->surrogate->candidates[local < 0 ? chosen : local];
    return ANSWER_PROPOSAL;
}

/* How well a configuration would add to the first few: it should have values that they lack, and
 * none that is ragged. */
static double novelty(const Search *search, const Config *config) {
    const Parameters *parameters = space_parameters(search->space);
    double score = 0;
    for (size_t i = 0; i < parameters->count; i++) {
        for (size_t k = 0; k < search->count; k++)
            score -= search->trials[k]->config.index[i] == config->index[i];
        score -= 2 * value_is_ragged(parameters->items[i].values.items[config->index[i]]);
    }
    return score;
}

static bool pick_opening(Search *search, Config *proposal) {
    Config other;
    if (!search_fresh(search, proposal))
        return false;
    for (int i = 1; i < OPENING_DRAWS && search_fresh(search, &other); i++)
        if (novelty(search, &other) > novelty(search, proposal))
            *proposal = other;
    return true;
}

static Answer ask_auto(void *state, Search *search, Config *proposal, Error *error) {
    (void)error;
    Auto *self = state;
    search->blind = self->covers_space;
    if (search_next_of(search, &search->history, &self->next_history, proposal) ||
        search_next_of(search, &search->hints, &self->next_hint, proposal))
        return ANSWER_PROPOSAL;
    if (!self->covers_space && search->count - search->outstanding >= FIRST_RESULTS)
        return ask_model(self, search, proposal);
    bool found =
        self->covers_space ? search_fresh(search, proposal) : pick_opening(search, proposal);
    return found ? ANSWER_PROPOSAL : search_stop(search, "every configuration was tried");
}

const Strategy strategy_auto = {"auto", open_auto, ask_auto, close_auto, NULL};
