/* One search of one space. Its owner asks for trials and tells their results, in any order; the
 * strategy reads both from here. */
#pragma once

#include "model/questions.h"
#include "search/cost.h"
#include "search/prior.h"
#include "space/space.h"

typedef struct {
    Config config;
    bool finished;
    Result result;
    /* For the owner's use: */
    size_t epoch;
    Digest behaviour;
    double rank_by; /* its score at first, which the owner may correct */
} Trial;

typedef LIST(Trial *) Trials;

typedef enum {
    ANSWER_PROPOSAL,
    ANSWER_WAIT, /* ask again after a result */
    ANSWER_DONE,
    ANSWER_ERROR,
} Answer;

typedef struct Search Search;

typedef struct Strategy {
    const char *name;
    /* `budget` is this strategy's share, counted from now. */
    void *(*open)(const struct Strategy *strategy, Search *search, Budget budget);
    /* A proposal is valid, and new to the search. */
    Answer (*ask)(void *state, Search *search, Config *proposal, Error *error);
    void (*close)(void *state);
    void *context;
} Strategy;

struct Search {
    /* The owner sets these; all but the first three may stay empty. */
    const Strategy *strategy;
    Space *space;
    Random random;
    Budget budget;
    double elapsed;  /* seconds, which the owner keeps up to date */
    Configs history; /* have stored results, so cost nothing */
    Configs hints;   /* promising: the baseline, and winners at other sizes or on other GPUs */
    Priors priors;
    Size size;
    bool (*shape)(void *context, const Config *config, Result *shape, Error *error);
    bool (*gather_priors)(void *context, Priors *priors, Error *error); /* adds more */
    void *context;

    Trial **trials; /* in the order asked for */
    size_t count;
    size_t outstanding;
    const Trial *best;  /* NULL until one passes */
    size_t improved_at; /* how many had finished when the best last improved by a clear margin */
    Cost cost;
    bool blind;         /* the strategy ignores results, so may be asked far ahead */
    const char *reason; /* why it is done */

    void *state;
    struct Surrogate *model; /* for a search in Lua, once it has asked for it */
    double milestone;
    DigestMap known;
    Arena arena;
};

/* ANSWER_PROPOSAL gives a trial, which the search owns. */
Answer search_ask(Search *search, Trial **trial, Error *error);
void search_tell(Search *search, Trial *trial, const Result *result);
/* Starts the strategy again with so much more budget, after every result so far has been turned
 * into a failure. */
void search_resume(Search *search, Budget more);
void search_close(Search *search);

/* The trials that passed, the best first. */
Trials search_ranking(const Search *search, Arena *arena);
void trials_sort(Trials trials);

/* For strategies: */
const Trial *search_find(const Search *search, const Config *config);
/* A random configuration that has not been asked for. False if none turns up. */
bool search_fresh(Search *search, Config *config);
/* The first valid one from position `next` on that has not been asked for. */
bool search_next_of(Search *search, const Configs *configs, size_t *next, Config *config);
/* ANSWER_DONE, for this reason. */
Answer search_stop(Search *search, const char *reason);
/* The same, after search_fresh has found nothing. */
Answer search_run_dry(Search *search);
/* Call it before reading `priors`. Gathering takes time, which other strategies are spared. */
bool search_gather_priors(Search *search, Error *error);

/* The strategies that are written in C. The list ends with NULL. */
extern const Strategy *const strategies[];
/* NULL if there is none of that name. */
const Strategy *strategy_named(const char *name);
