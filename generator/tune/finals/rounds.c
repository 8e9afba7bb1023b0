#include "runtime/samples.h"
#include "tune/finals/finals.h"
#include "tune/finals/race.h"

#include <math.h>

#define TURN_MS 0.6 /* of kernel time, for one candidate in one round */
#define PATIENCE_S 1.5
enum { MOST_SAMPLES = 7 };

typedef struct {
    SizeTuner *size_tuner;
    Candidates candidates;
    Race race;
    Result results[RACE_MAX_VARIANTS][RACE_MAX_ROUNDS];
    Variant *rival; /* it takes a turn in each round, and has no place; may be NULL */
    double rival_ms[RACE_MAX_ROUNDS];
} Rounds;

static Task turn_of(const Rounds *self, size_t position) {
    Candidate *candidate = self->candidates.items[position];
    double ms = self->race.rounds ? self->results[position][0].time_ms : candidate->ranked.time_ms;
    return (Task){&candidate->variant,
                  {.exactly = (ms > 0 ? (size_t)fmin(TURN_MS / ms, MOST_SAMPLES) : 0) | 1}};
}

static void note_turn(Rounds *self, size_t position, const Result *result) {
    Candidate *candidate = self->candidates.items[position];
    Scores *scores = &self->race.scores[position];
    self->results[position][scores->rounds] = *result;
    scores->values[scores->rounds++] = result->score;
    scores->failed = result->status != STATUS_OK;
    if (scores->failed)
        result_set_failure(&candidate->failure, &candidate->variant.arena, result->status,
                           "in the finals: %s", result->message);
}

static void note_rival(Rounds *self, const Result *result) {
    self->rival_ms[self->race.rounds] = result->time_ms;
    if (result->status == STATUS_OK)
        return;
    self->rival = NULL;
    error_warn("the rival is left out, because it failed (%s): %s", status_name(result->status),
               result->message);
}

static bool run_round(Rounds *self, Error *error) {
    Task tasks[RACE_MAX_VARIANTS + 1] = {0};
    size_t positions[RACE_MAX_VARIANTS];
    size_t count = 0;
    for (size_t turn = 0; turn < self->race.count; turn++) {
        positions[count] = race_turn(&self->race, turn);
        tasks[count] = turn_of(self, positions[count]);
        count += is_in_race(&self->race.scores[positions[count]]);
    }
    tasks[count] = (Task){self->rival, tasks[0].sampling};
    if (!oracle_run(&self->size_tuner->oracle, tasks, count + (self->rival != NULL), error))
        return false;
    for (size_t i = 0; i < count; i++)
        note_turn(self, positions[i], &tasks[i].result);
    if (self->rival)
        note_rival(self, &tasks[count].result);
    self->size_tuner->options.observe(self->size_tuner);
    return true;
}

static void set_figures(const Rounds *self, size_t position, size_t winner) {
    Objective objective = self->size_tuner->tuner->job->objective;
    const Result *results = self->results[position];
    const Scores *scores = &self->race.scores[position];
    Candidate *candidate = self->candidates.items[position];
    double times[RACE_MAX_ROUNDS];
    double spreads[RACE_MAX_ROUNDS];
    double energies[RACE_MAX_ROUNDS];
    Result all = results[0];
    for (size_t i = 0; i < scores->rounds; i++) {
        times[i] = results[i].time_ms;
        spreads[i] = results[i].spread_ms;
        energies[i] = results[i].energy_mj;
        all.samples += i ? results[i].samples : 0;
    }
    all.time_ms = objective == OBJECTIVE_TIME ? race_score(&self->race, position, winner)
                                              : gs_median(times, scores->rounds);
    all.spread_ms = fmax(gs_spread(times, scores->rounds), gs_median(spreads, scores->rounds));
    all.energy_mj = gs_median(energies, scores->rounds);
    candidate_set_figures(candidate, &all);
    if (objective == OBJECTIVE_FUNCTION)
        candidate->ranked.score =
            round_to_digits(gs_median(scores->values, scores->rounds), LOCKED_DIGITS);
}

static void sort_by_merit(const Rounds *self) {
    Candidate *sorted[RACE_MAX_VARIANTS];
    size_t order[RACE_MAX_VARIANTS];
    size_t count = race_ranking(&self->race, order);
    for (size_t i = 0; i < count; i++) {
        set_figures(self, order[i], order[0]);
        sorted[i] = self->candidates.items[order[i]];
    }
    EACH(candidate, self->candidates)
        if (!candidate_stands(*candidate))
            sorted[count++] = *candidate;
    for (size_t i = 0; i < count; i++)
        self->candidates.items[i] = sorted[i];
}

bool rounds_run(SizeTuner *size_tuner, Candidates candidates, const Config *incumbent,
                double *rival_ms, Error *error) {
    Variant *rival = &size_tuner->oracle.parts[ORACLE_RIVAL];
    Rounds self = {size_tuner,
                   candidates,
                   {.count = candidates.count},
                   .rival = rival_ms && rival->plan.steps.count ? rival : NULL};
    double start = 0;
    EACH(candidate, candidates)
        if (incumbent && config_equal(&(*candidate)->config, incumbent))
            self.race.incumbent = &self.race.scores[POSITION(candidate, candidates)];
    do {
        if (!run_round(&self, error))
            return false;
        start = self.race.rounds ? start : process_clock(); /* the first round includes loading */
    } while (race_end_round(&self.race, process_clock() - start > PATIENCE_S));
    sort_by_merit(&self);
    if (rival_ms)
        *rival_ms = self.rival
                        ? round_to_digits(gs_median(self.rival_ms, self.race.rounds), LOCKED_DIGITS)
                        : 0;
    return true;
}
