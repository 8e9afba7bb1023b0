#include "tune/replay.h"

#include "base/file.h"
#include "cli/project.h"
#include "cli/summary.h"

#include <math.h>
#include <stdio.h>

enum { MAX_CHECKPOINTS = 32, FIRST_CHECKPOINT = 25, USUAL_BUDGET = 200 };

typedef struct {
    const Options *options;
    Recording recording;
    Space *space;
    Script *script;
    double optimum_ms;
} Replay;

static void close_replay(Replay *self) {
    script_close(self->script);
    space_free(self->space);
    recording_free(&self->recording);
}

static bool play(const Replay *self, const Strategy *strategy, size_t evals, uint64_t seed,
                 Search *search, Error *error) {
    *search = (Search){strategy, self->space, {seed}, {evals, self->options->seconds}};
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
    SCOPED_JSON *size = json_object();
    json_t *result = summary_of_search(&search, size);
    json_object_set_new(result, "trials", trials_to_json(&search));
    SCOPED_JSON *whole = json_pack(
        "{so ss s[o]}", "job",
        json_from_text(path_with_extension(&arena, path_name(options->operands.items[0]), "")),
        "device", "replay", "results", result);
    if (options->json)
        print_json(whole);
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

/* {evaluations: mean fraction of the optimum} */
static json_t *score_strategy(const Replay *self, const char *name, Error *error) {
    const Options *options = self->options;
    size_t evals =
        options->max_evals || options->seconds > 0 ? (size_t)options->max_evals : USUAL_BUDGET;
    int64_t repeats = GREATER(options->repeat, 1);
    const Strategy *strategy = script_strategy(self->script, name, error);
    SCOPED_JSON *scores = json_object();
    for (int64_t i = 0; i < repeats; i++) {
        SCOPED_ARENA(arena);
        SCOPED(search_close) Search search = {0};
        if (!strategy ||
            !play(self, strategy, evals, (uint64_t)(options->seed + i), &search, error))
            return NULL;
        for (size_t at = FIRST_CHECKPOINT, last = 0; !last; at *= 2) {
            last = at >= evals;
            const char *key = evals ? arena_format(&arena, "%zu", LESSER(at, evals)) : "end";
            json_object_set_new(
                scores, key,
                json_real(json_number_at(scores, key) +
                          fraction_after(self, &search, last ? SIZE_MAX : at) / (double)repeats));
        }
    }
    return json_incref(scores);
}

static bool compare(const Replay *self, Strings names, Error *error) {
    SCOPED_JSON *all = json_object();
    for (size_t i = 0; i < names.count; i++) {
        json_t *scores = score_strategy(self, names.items[i], error);
        if (!scores)
            return false;
        json_object_set_new_nocheck(all, names.items[i], scores);
    }
    SCOPED_JSON *whole = json_pack("{sO sf}", "comparison", all, "optimum_ms", self->optimum_ms);
    if (self->options->json) {
        print_json(whole);
        return true;
    }
    printf("Mean fraction of the optimum over %ld seeds\n%-14s", GREATER(self->options->repeat, 1),
           "evaluations");
    JSON_EACH_KEY(evals, json_object_get(all, names.items[0]))
        printf(" %7s", evals);
    JSON_EACH_KEY(name, all) {
        printf("\n%-14s", name);
        JSON_EACH_KEY(evals, json_object_get(all, name))
            printf(" %7.3f", json_number_at(json_object_get(all, name), evals));
    }
    putchar('\n');
    return true;
}

static bool run_replay(const Options *options, Error *error) {
    SCOPED(close_replay) Replay self = {options};
    if (!recording_read(&self.recording, options->operands.items[0], error) ||
        !(self.script = script_open(&(ScriptOptions){.device = "replay"}, error)))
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
