#include "tune/replay.h"

#include "base/file.h"
#include "cli/invocation.h"
#include "cli/summary.h"
#include "formats/formats.h"
#include "tune/priors.h"

#include <math.h>
#include <stdio.h>

enum { FIRST_CHECKPOINT = 25, USUAL_BUDGET = 200 };

typedef struct {
    const Options *options;
    Recording recording;
    Space *space;
    Script *script;
    double optimum_ms;
    Priors priors;
    Arena arena;
} Replay;

static void close_replay(Replay *self) {
    script_close(self->script);
    space_free(self->space);
    recording_free(&self->recording);
    arena_free(&self->arena);
}

static bool play(const Replay *self, const Strategy *strategy, size_t evals, uint64_t seed,
                 Search *search, Error *error) {
    *search = (Search){
        strategy, self->space, {seed}, {evals, self->options->seconds}, .priors = self->priors};
    return replay_search(search, &self->recording, (size_t)GREATER(self->options->jobs, 1), error);
}

/* The recording's best time over the best among the first so many trials. */
static double fraction_after(const Replay *self, const Search *search, size_t evals) {
    double fraction = 0;
    for (size_t i = 0; i < LESSER(evals, search->count); i++)
        if (search->trials[i]->result.status == STATUS_OK)
            fraction = fmax(fraction, self->optimum_ms / search->trials[i]->result.time_ms);
    return fraction;
}

static bool play_once(const Replay *self, const char *name, Error *error) {
    const Options *options = self->options;
    SCOPED_ARENA(arena);
    SCOPED(search_close) Search search = {0};
    const Strategy *strategy = script_strategy(self->script, name, error);
    if (!strategy ||
        !play(self, strategy, (size_t)options->max_evals, (uint64_t)options->seed, &search, error))
        return false;
    Summary summary = {path_with_extension(&arena, path_name(options->operands.items[0]), ""),
                       "replay"};
    *LIST_ADD(&arena, &summary.results) =
        summary_of_search(&search, (Size){0}, options->json, &arena);
    if (options->json)
        print_json(TYPED(as_summary, &summary));
    else if (search.best)
        printf("%s: %g ms, which is %.3f of the optimum\n%zu of %zu evaluated, in %.1f recorded "
               "seconds; %s\n",
               config_text(&arena, &self->recording.parameters, &search.best->config),
               search.best->result.time_ms, fraction_after(self, &search, SIZE_MAX), search.count,
               self->recording.count, search.elapsed, search.reason);
    return search.best ||
           fail(error, ERROR_CHECK,
                "none of the %zu configurations tried had passed; raise the budget", search.count);
}

/* The mean fraction of the optimum after so many evaluations. */
typedef struct {
    const char *name;
    double fraction;
} Score;

typedef struct {
    const char *name;
    LIST(Score) scores;
} StrategyScores;

typedef struct {
    LIST(StrategyScores) comparison;
    double optimum_ms;
} Comparison;

static const Schema as_scores = MAP(Score, fraction, &as_real);
static const Schema as_strategy_scores = MAP(StrategyScores, scores, &as_scores);
static const Schema as_comparison =
    RECORD(Comparison,
    FIELD(Comparison, comparison, &as_strategy_scores),
    FIELD(Comparison, optimum_ms, &as_real));

static bool score_strategy(const Replay *self, StrategyScores *standing, Arena *arena,
                           Error *error) {
    const Options *options = self->options;
    size_t evals =
        options->max_evals || options->seconds > 0 ? (size_t)options->max_evals : USUAL_BUDGET;
    int64_t repeats = GREATER(options->repeat, 1);
    const Strategy *strategy = script_strategy(self->script, standing->name, error);
    for (int64_t i = 0; i < repeats; i++) {
        SCOPED(search_close) Search search = {0};
        if (!strategy ||
            !play(self, strategy, evals, (uint64_t)(options->seed + i), &search, error))
            return false;
        for (size_t at = FIRST_CHECKPOINT, column = 0, last = 0; !last; at *= 2, column++) {
            last = at >= evals;
            if (column == standing->scores.count)
                LIST_ADD(arena, &standing->scores)->name =
                    evals ? arena_format(arena, "%zu", LESSER(at, evals)) : "end";
            standing->scores.items[column].fraction +=
                fraction_after(self, &search, last ? SIZE_MAX : at) / (double)repeats;
        }
    }
    return true;
}

static bool compare(const Replay *self, Strings names, Error *error) {
    SCOPED_ARENA(arena);
    Comparison all = {{arena_new(&arena, names.count, sizeof(StrategyScores)), names.count},
                      self->optimum_ms};
    for (size_t i = 0; i < names.count; i++) {
        all.comparison.items[i].name = names.items[i];
        if (!score_strategy(self, &all.comparison.items[i], &arena, error))
            return false;
    }
    if (self->options->json) {
        print_json(TYPED(as_comparison, &all));
        return true;
    }
    printf("Mean fraction of the optimum over %ld seeds\n%-14s", GREATER(self->options->repeat, 1),
           "evaluations");
    EACH(score, all.comparison.items[0].scores)
        printf(" %7s", score->name);
    EACH(standing, all.comparison) {
        printf("\n%-14s", standing->name);
        EACH(score, standing->scores)
            printf(" %7.3f", score->fraction);
    }
    putchar('\n');
    return true;
}

static bool run_replay(const Options *options, Error *error) {
    SCOPED(close_replay) Replay self = {options};
    if (!formats_read(&self.recording, options->operands.items[0], error) ||
        !(self.script = script_open(&(ScriptOptions){.device = "replay"}, error)))
        return false;
    if (!priors_from_files(&self.priors, options->priors, (Subject){&self.recording.parameters},
                           &self.arena, error))
        return false;
    self.space =
        space_from_rows(&self.recording.parameters, self.recording.configs, self.recording.count);
    for (size_t i = 0; i < self.recording.count; i++)
        if (self.recording.results[i].status == STATUS_OK &&
            (self.optimum_ms == 0 || self.recording.results[i].time_ms < self.optimum_ms))
            self.optimum_ms = self.recording.results[i].time_ms;
    Strings names = options->strategies.count ? options->strategies : STRINGS("auto");
    return names.count > 1 || options->repeat ? compare(&self, names, error)
                                              : play_once(&self, names.items[0], error);
}

const Subcommand command_replay = {
    "replay",
    "FILE",
    TAKES_SEARCH | TAKES_JSON | TAKES_OUT | FOR_REPLAY,
    "Runs searches on recorded results (CSV, T4 or a Kernel Tuner cache); needs no GPU",
    "tuning/recordings/matadd.csv --strategy auto --strategy random --repeat 20",
    run_replay,
};
