#include "tune/domain/domain_tuner.h"

#include "tune/domain/exceptions.h"
#include "tune/domain/score.h"
#include "tune/domain/specialized.h"
#include "tune/domain/survey.h"
#include "tune/domain/tiling.h"

#include <math.h>

enum {
    FITS = 3,
    SCORED_SIZES = 24,
    MOST_MEMBERS = 64 /* with the baselines that some size needs */
};

static Size size_at(const Survey *self, Point point) {
    return point_size(point, self->job->size_names, self->arena);
}

/* A choice may rest on an estimate. Sets `any` if one did, and has now been measured. */
static bool measure_choices(Survey *self, bool *any, Error *error) {
    Positions members = self->portfolio.members;
    double losses[DOMAIN_MAX_CANDIDATES];
    *any = false;
    EACH(slot, self->timings.sizes) {
        timings_losses_at(&self->timings, *slot, losses);
        size_t chosen = members.items[portfolio_choose(&self->portfolio, (*slot)->point, losses)];
        size_t best = members.items[portfolio_best(members, losses)];
        if (!isnan((*slot)->scores[chosen]) && !isnan((*slot)->scores[best]))
            continue;
        *any |= !(*slot)->is_held_out;
        if (!survey_measure(self, *slot, error))
            return false;
    }
    return true;
}

static bool fit(Survey *self, Error *error) {
    bool has_learnt = true;
    for (int round = 0; round < FITS && has_learnt; round++) {
        if (!survey_pick(self, error))
            return false;
        EACH(member, self->portfolio.members)
            if (!self->tilings[*member].sm_count)
                self->tilings[*member] = tiling_of(
                    self->timings.tuner, &self->timings.configs.items[*member], self->arena);
        self->losses.tilings = self->tilings;
        self->portfolio = portfolio_fit(&self->losses, self->portfolio.members, self->arena);
        if (!measure_choices(self, &has_learnt, error))
            return false;
    }
    return true;
}

/* Where it comes closest to the best. */
static const MeasuredSize *home_of(const Survey *self, size_t config) {
    const MeasuredSize *home = self->timings.sizes.items[0];
    double least = INFINITY;
    EACH(measured_size, self->timings.sizes) {
        double ratio = ((*measured_size)->scores[config] - (*measured_size)->best) /
                       fmax(fabs((*measured_size)->best), 1e-300);
        home = ratio < least ? *measured_size : home;
        least = fmin(least, ratio);
    }
    return home;
}

/* Those that pass the gate are added to `passed`, and the others are dropped. */
static bool check(Survey *self, Positions members, CandidateSet *set, Candidates *passed,
                  Error *error) {
    Timings *timings = &self->timings;
    Candidates candidates = {0};
    EACH(member, members) {
        const MeasuredSize *home = home_of(self, *member);
        Candidate *candidate = candidate_new(set, &timings->configs.items[*member],
                                             size_at(self, home->point), 0, error);
        if (!candidate)
            return false;
        candidate_set_figures(candidate, &(Result){.time_ms = home->times[*member], .samples = 1});
        *LIST_ADD(self->arena, &candidates) = candidate;
    }
    if (!gate_run(timings->options.gate, candidates, self->arena, error))
        return false;
    EACH(candidate, candidates)
        if (candidate_stands(*candidate))
            *LIST_ADD(self->arena, passed) = *candidate;
        else
            timings_drop(timings, members.items[POSITION(candidate, candidates)],
                         (*candidate)->failure.message);
    return true;
}

static bool is_intact(const Survey *self) {
    EACH(member, self->portfolio.members)
        if (self->timings.is_dropped[*member])
            return false;
    return true;
}

/* A member that fails at one of these is dropped like any other, and they are then used again. */
static bool measure_held_out(Survey *self, Error *error) {
    size_t count = 0;
    for (size_t i = 0; i < self->timings.sizes.count; i++) {
        MeasuredSize *measured_size = self->timings.sizes.items[i];
        count += measured_size->is_held_out;
        if (measured_size->is_held_out && !survey_measure(self, measured_size, error))
            return false;
    }
    for (size_t draws = 0; count < SCORED_SIZES && draws < 4 * (size_t)SCORED_SIZES; draws++) {
        MeasuredSize *measured_size = timings_add(&self->timings, points_random(&self->points), 0);
        if (!measured_size)
            continue;
        measured_size->is_held_out = true;
        count++;
        if (!survey_measure(self, measured_size, error))
            return false;
    }
    return true;
}

/* They join the members, beyond `variants`, and only exceptions lead to them. */
static bool add_baselines(Survey *self, CandidateSet *set, Candidates *passed, Error *error) {
    Positions members = {0};
    Positions needed =
        exceptions_needed_baselines(&self->timings, self->portfolio.members, self->arena);
    needed.count = LESSER(needed.count, MOST_MEMBERS - passed->count);
    if (!check(self, needed, set, passed, error))
        return false;
    EACH(member, self->portfolio.members)
        *LIST_ADD(self->arena, &members) = *member;
    EACH(baseline, needed)
        if (!self->timings.is_dropped[*baseline])
            *LIST_ADD(self->arena, &members) = *baseline;
    self->portfolio.members = members;
    return true;
}

/* At the size where the lock entry has the first variant's time. NULL if it did not run there. */
static const Ranked *baseline_beside_first(const Survey *self) {
    const MeasuredSize *home = home_of(self, self->portfolio.members.items[0]);
    if (timings_baseline_score(&self->timings, home) == 0)
        return NULL;
    Ranked baseline = {config_settings(self->arena, &self->job->parameters,
                                       &self->timings.configs.items[home->baseline]),
                       round_to_digits(home->times[home->baseline], LOCKED_DIGITS),
                       .size = size_at(self, home->point)};
    return arena_copy(self->arena, &baseline, sizeof baseline);
}

static bool settle_members(Survey *self, Selection *selection, Error *error) {
    Candidates passed;
    do {
        passed = (Candidates){0};
        if (!survey_replace_dropped(self, error) || !fit(self, error))
            return false;
        selection->baseline = baseline_beside_first(self);
        if ((is_intact(self) &&
             !check(self, self->portfolio.members, &selection->candidates, &passed, error)) ||
            (is_intact(self) && !measure_held_out(self, error)))
            return false;
    } while (!is_intact(self));
    if (!add_baselines(self, &selection->candidates, &passed, error))
        return false;
    exceptions_add(&self->timings, &self->portfolio, self->arena);
    selection->ranking = (Candidates){passed.items, 1};
    selection->reserves = (Candidates){passed.items + 1, passed.count - 1};
    return true;
}

bool domain_select(SizeTuner *whole, Selection *selection, Error *error) {
    Tuner *tuner = whole->tuner;
    double seconds = whole->options.budget.seconds;
    double start = process_clock();
    Survey self = {{tuner, whole->options},
                   tuner->job,
                   {&self.timings, {whole->options.seed}},
                   .deadline = seconds > 0 ? start + seconds : 0,
                   .arena = &whole->arena};
    Dispatch *dispatch = arena_new(self.arena, 1, sizeof *dispatch);
    *selection = (Selection){{tuner}, .dispatch = dispatch};
    whole->run = (Run){tuner->job->name, tuner->hardware->facts.name, .device = *tuner->hardware};
    if (whole->options.shards)
        return fail(error, ERROR_INPUT,
                    "a domain cannot be tuned in shards; give several GPUs with --device instead");
    bool done = survey_run(&self, error) && settle_members(&self, selection, error) &&
                (!tuner->job->specialize.count ||
                 domain_specialize(&self.timings, &self.portfolio, selection, error));
    if (done)
        domain_score(&self.timings, &self.portfolio, dispatch, &whole->run, self.arena);
    whole->measured = self.timings.measured;
    whole->reused = self.timings.reused;
    whole->search = (Search){.elapsed = process_clock() - start, .reason = "the domain is covered"};
    arena_free(&self.timings.arena);
    return done;
}
