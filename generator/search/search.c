#include "search/search.h"

#include "search/surrogate.h"

#include <math.h>
#include <stdlib.h>

#define CLEAR_MARGIN 0.005

extern const Strategy strategy_auto, strategy_exhaustive, strategy_random, strategy_stored;

const Strategy *const strategies[] = {&strategy_auto, &strategy_exhaustive, &strategy_random,
                                      &strategy_stored, NULL};

const Strategy *strategy_named(const char *name) {
    const Strategy *const *strategy = strategies;
    while (*strategy && !text_equal((*strategy)->name, name))
        strategy++;
    return *strategy;
}

const Trial *search_find(const Search *search, const Config *config) {
    return digest_map_get(&search->known, config_digest(config));
}

Answer search_stop(Search *search, const char *reason) {
    bool exhausted =
        space_is_exact(search->space) && (double)search->count >= space_count(search->space);
    search->reason =
        arena_text(&search->arena, exhausted ? "every configuration was tried" : reason);
    return ANSWER_DONE;
}

Answer search_run_dry(Search *search) {
    return search_stop(
        search,
        "no untried configuration turns up; the space is too large to list, so some may remain");
}

bool search_gather_priors(Search *search, Error *error) {
    bool (*gather)(void *, Priors *, Error *) = search->gather_priors;
    search->gather_priors = NULL;
    return !gather || gather(search->context, &search->priors, error);
}

bool search_fresh(Search *search, Config *config) {
    bool listed = space_is_listed(search->space);
    for (int attempt = 0; attempt < (listed ? 64 : 1024); attempt++)
        if (space_sample(search->space, &search->random, config) && !search_find(search, config))
            return true;
    uint64_t count = listed ? (uint64_t)space_count(search->space) : 0;
    uint64_t start = count ? random_below(&search->random, count) : 0;
    for (uint64_t i = 0; i < count; i++) {
        *config = space_at(search->space, (start + i) % count);
        if (!search_find(search, config))
            return true;
    }
    return false;
}

bool search_next_of(Search *search, const Configs *configs, size_t *next, Config *config) {
    while (*next < configs->count) {
        *config = configs->items[(*next)++];
        if (!search_find(search, config) && space_contains(search->space, config))
            return true;
    }
    return false;
}

static Trial *add_trial(Search *search, const Config *config) {
    Trial *trial = arena_new(&search->arena, 1, sizeof *trial);
    trial->config = *config;
    search->trials = memory_grow(search->trials, search->count, sizeof(Trial *));
    search->trials[search->count++] = trial;
    search->outstanding++;
    digest_map_set(&search->known, config_digest(config), trial);
    return trial;
}

Answer search_ask(Search *search, Trial **trial, Error *error) {
    Budget budget = search->budget;

    if ((budget.evals && search->count >= budget.evals) ||
        (budget.seconds > 0 && search->count && search->elapsed >= budget.seconds))
        return search_stop(search, "the budget is spent");
    if (space_count(search->space) == 0) /* a shard of a tiny space */
        return search_stop(search, "");
    if (!search->state)
        search->state = search->strategy->open(search->strategy, search, budget);
    Config proposal;
    Answer answer = search->strategy->ask(search->state, search, &proposal, error);
    if (!space_check(search->space, error))
        return ANSWER_ERROR;
    if (answer == ANSWER_PROPOSAL)
        *trial = add_trial(search, &proposal);
    return answer;
}

void search_tell(Search *search, Trial *trial, const Result *result) {
    trial->result = *result;
    if (result->message)
        schema_own(&as_result, &trial->result, &search->arena);
    trial->finished = true;
    trial->rank_by = result->score;
    search->outstanding--;
    if (result->compile_ms > 0)
        cost_learn(&search->cost, space_parameters(search->space), &trial->config,
                   result->compile_ms);
    if (result->status != STATUS_OK ||
        (search->best && result->score >= search->best->result.score))
        return;
    if (!search->best ||
        result->score < search->milestone - CLEAR_MARGIN * fabs(search->milestone)) {
        search->improved_at = search->count - search->outstanding;
        search->milestone = result->score;
    }
    search->best = trial;
}

void search_resume(Search *search, Budget more) {
    if (search->state)
        search->strategy->close(search->state);
    search->state = NULL;
    search->best = NULL;
    search->improved_at = search->count;
    search->budget.evals = more.evals ? search->count + more.evals : 0;
    search->budget.seconds = more.seconds;
}

static int by_rank(const void *left, const void *right) {
    double a = (*(const Trial *const *)left)->rank_by;
    double b = (*(const Trial *const *)right)->rank_by;
    return (a > b) - (a < b);
}

void trials_sort(Trials trials) {
    if (trials.count)
        qsort(trials.items, trials.count, sizeof(Trial *), by_rank);
}

Trials search_ranking(const Search *search, Arena *arena) {
    Trials passed = {0};
    for (size_t i = 0; i < search->count; i++)
        if (search->trials[i]->finished && search->trials[i]->result.status == STATUS_OK)
            *LIST_ADD(arena, &passed) = search->trials[i];
    trials_sort(passed);
    return passed;
}

void search_close(Search *search) {
    if (search->state)
        search->strategy->close(search->state);
    free(search->trials);
    free(search->history.items);
    free(search->hints.items);
    cost_free(&search->cost);
    surrogate_free(search->model);
    digest_map_free(&search->known);
    arena_free(&search->arena);
}
