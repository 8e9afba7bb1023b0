#include "tune/domain/domain_tuner.h"

#include "tune/domain/exceptions.h"
#include "tune/domain/points.h"
#include "tune/domain/score.h"
#include "tune/domain/specialized.h"
#include "tune/domain/tiling.h"

#include <math.h>

/* Of a budget in seconds. */
#define SEARCH_SHARE 0.45
#define SECOND_SEARCH_SHARE 0.15

enum {
    SEARCH_EVALS = 96,
    MOST_LISTED = 200,
    LISTED_SEARCHES = 8,
    DOUBT_ROUNDS = 2,
    TIMED_DOUBT_ROUNDS = 8, /* under a budget in seconds, as far as that goes */
    DOUBT_TREES = 6,
    DOUBT_DRAWS = 16,
    FITS = 3,
    SCORED_SIZES = 24,
    MOST_MEMBERS = 64 /* with the baselines that some size needs */
};

typedef struct {
    Timings timings;
    const Job *job;
    PointSource points;
    double deadline;
    Portfolio portfolio;
    Losses losses;
    Tiling tilings[DOMAIN_MAX_CANDIDATES]; /* found when a configuration first becomes a member */
    Arena *arena;
} DomainTuner;

static size_t dimensions(const DomainTuner *self) {
    return self->job->domain.count;
}

static Size size_at(const DomainTuner *self, Point point) {
    return point_size(point, self->job->size_names, self->arena);
}

/* The script lists its sizes with the heaviest first. */
static MeasuredSize *add_listed(DomainTuner *self, size_t position) {
    const Job *job = self->job;
    return timings_add(&self->timings, point_of(job->sizes.items[position], job->size_names),
                       job->weights.items[position]);
}

/* For one of the searches that are `left` to share the time until `end`. */
static Budget search_budget(const DomainTuner *self, double end, size_t left) {
    Budget whole = self->timings.options.budget;
    return (Budget){whole.evals || whole.seconds > 0 ? whole.evals : SEARCH_EVALS,
                    whole.seconds > 0 ? fmax(end - process_clock(), 1e-3) / (double)left : 0};
}

static bool search_widely(DomainTuner *self, Error *error) {
    size_t listed = LESSER(self->job->weights.count, LISTED_SEARCHES);
    size_t count = 1 + listed + points_corner_count(&self->points) + 2 * dimensions(self);
    double end = process_clock() + SEARCH_SHARE * self->timings.options.budget.seconds;
    for (size_t i = 0; i < count; i++) {
        size_t number = i - 1 - listed;
        MeasuredSize *measured_size =
            i && i <= listed ? add_listed(self, i - 1)
                             : timings_add(&self->timings,
                                           i && number < points_corner_count(&self->points)
                                               ? points_corner(&self->points, number, 0.08,
                                                               number % 3 == 1 ? 1 : 128)
                                               : points_next(&self->points),
                                           0);
        if (measured_size && !timings_search(&self->timings, measured_size,
                                             search_budget(self, end, count - i), error))
            return false;
    }
    return true;
}

static bool measure(DomainTuner *self, MeasuredSize *measured_size, Error *error) {
    return !measured_size ||
           timings_measure(&self->timings, measured_size, self->portfolio.members, error);
}

static bool has_time(const DomainTuner *self) {
    return self->deadline == 0 || process_clock() < self->deadline;
}

/* The sizes that were searched come first, since the later configurations have not run at those. */
static bool measure_widely(DomainTuner *self, Error *error) {
    Timings *timings = &self->timings;
    bool measured = true;
    for (size_t i = 0, searched = timings->sizes.count; measured && i < searched; i++)
        measured = measure(self, timings->sizes.items[i], error);
    for (size_t i = 0;
         measured && i < LESSER(self->job->weights.count, MOST_LISTED) && has_time(self); i++)
        measured = measure(self, add_listed(self, i), error);
    for (size_t i = 0; measured && i < points_corner_count(&self->points); i++)
        measured =
            measure(self, timings_add(timings, points_corner(&self->points, i, 0, 1), 0), error);
    for (size_t i = 0; measured && i < 24 * LESSER(dimensions(self), 4) && has_time(self); i++)
        measured = measure(self, timings_add(timings, points_next(&self->points), 0), error);
    return measured;
}

/* The next best of each search take the places of those that were dropped. */
static bool replace_dropped(DomainTuner *self, Error *error) {
    Timings *timings = &self->timings;
    size_t before = timings->configs.count;
    size_t sizes = timings->sizes.count;
    timings_refill(timings);
    for (size_t i = 0; timings->configs.count > before && i < sizes; i++)
        if (!timings_measure(timings, timings->sizes.items[i], (Positions){0}, error))
            return false;
    return true;
}

static bool pick(DomainTuner *self, Error *error) {
    const char *failure = self->timings.last_failure;
    bool is_served = false;
    timings_losses(&self->timings, &self->losses, self->arena);
    for (size_t i = 0; i < self->timings.configs.count; i++)
        is_served |= !self->timings.is_dropped[i];
    if (!is_served || !self->losses.rows.count)
        return fail(error, ERROR_CHECK, "no variant passed across the domain%s%s",
                    failure ? ". For one, " : "; `accepts` and `where` allow none in it",
                    failure ? failure : "");
    self->portfolio.members = portfolio_pick(&self->losses, self->job->variants, self->arena);
    return true;
}

static size_t count_nearer(const DomainTuner *self, Point centre, Point point, bool searched) {
    size_t nearer = 0;
    EACH(other, self->timings.sizes)
        nearer += ((*other)->is_searched || !searched) &&
                  point_distance(centre, (*other)->point) < point_distance(centre, point);
    return nearer;
}

/* Where the winners of the nearest searches all do well, no search is likely to find better. Where
 * they do badly, the size lies between their homes, and so may its own best configuration. */
static double likely_loss(const DomainTuner *self, const MeasuredSize *measured_size) {
    const Timings *timings = &self->timings;
    Positions members = self->portfolio.members;
    double losses[DOMAIN_MAX_CANDIDATES];
    double nearest = INFINITY;
    timings_losses_at(timings, measured_size, losses);
    double sum = fmin(losses[members.items[portfolio_best(members, losses)]], 1);
    EACH(other, timings->sizes) {
        if (!(*other)->is_searched ||
            count_nearer(self, measured_size->point, (*other)->point, true) > dimensions(self))
            continue;
        nearest = fmin(nearest, point_distance(measured_size->point, (*other)->point));
        EACH(config, timings->configs)
            if (config_equal(config, &(*other)->winner))
                sum += fmin(losses[POSITION(config, timings->configs)], 1);
    }
    return sum * sqrt(nearest);
}

/* What a search has found is then measured around it, where it is most likely to win too. */
static bool measure_around(DomainTuner *self, const MeasuredSize *centre, Error *error) {
    EACH(measured_size, self->timings.sizes)
        if (count_nearer(self, centre->point, (*measured_size)->point, false) <=
                3 * dimensions(self) &&
            !measure(self, *measured_size, error))
            return false;
    return true;
}

static bool search_where_worst(DomainTuner *self, Error *error) {
    double end = process_clock() + SECOND_SEARCH_SHARE * self->timings.options.budget.seconds;
    for (size_t left = 2 * LESSER(dimensions(self), 4); left && has_time(self); left--) {
        MeasuredSize *worst = NULL;
        double most = 0;
        if (!replace_dropped(self, error) || !pick(self, error))
            return false;
        EACH(measured_size, self->timings.sizes) {
            double loss = isnan((*measured_size)->best) ? 0 : likely_loss(self, *measured_size);
            worst = loss > most ? *measured_size : worst;
            most = fmax(most, loss);
        }
        Budget budget = search_budget(self, end, left);
        budget.evals = (budget.evals + 1) / 2;
        if (worst && !(timings_search(&self->timings, worst, budget, error) &&
                       measure_around(self, worst, error)))
            return false;
    }
    return true;
}

/* Of a few random sizes, the one at which the trees would lose most by their differences. */
static Point most_doubted(DomainTuner *self, const Portfolio *trees) {
    Point doubted = {0};
    Positions members = self->portfolio.members;
    double losses[DOMAIN_MAX_CANDIDATES];
    double most = -1;
    for (int draw = 0; draw < DOUBT_DRAWS; draw++) {
        MeasuredSize measured_size = measured_size_at(points_random(&self->points), 0);
        double least = LOSS_UNSERVED;
        double sum = 0;
        timings_losses_at(&self->timings, &measured_size, losses);
        for (size_t i = 0; i < DOUBT_TREES; i++) {
            double loss =
                losses[members.items[portfolio_choose(&trees[i], measured_size.point, losses)]];
            least = fmin(least, loss);
            sum += loss;
        }
        doubted = sum - DOUBT_TREES * least > most ? measured_size.point : doubted;
        most = fmax(most, sum - DOUBT_TREES * least);
    }
    return doubted;
}

static bool settle_doubts(DomainTuner *self, Error *error) {
    int rounds = self->deadline > 0 ? TIMED_DOUBT_ROUNDS : DOUBT_ROUNDS;
    for (int round = 0; round < rounds && has_time(self); round++) {
        Portfolio trees[DOUBT_TREES];
        if (!replace_dropped(self, error) || !pick(self, error))
            return false;
        for (size_t i = 0; i < DOUBT_TREES; i++)
            trees[i] = portfolio_resample(&self->losses, self->portfolio.members,
                                          &self->points.random, self->arena);
        for (size_t i = 0; i < 8 * LESSER(dimensions(self), 4) && has_time(self); i++)
            if (!measure(self, timings_add(&self->timings, most_doubted(self, trees), 0), error))
                return false;
    }
    return true;
}

/* A choice may rest on an estimate. Sets `any` if one did, and has now been measured. */
static bool measure_choices(DomainTuner *self, bool *any, Error *error) {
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
        if (!measure(self, *slot, error))
            return false;
    }
    return true;
}

static bool fit(DomainTuner *self, Error *error) {
    bool has_learnt = true;
    for (int round = 0; round < FITS && has_learnt; round++) {
        if (!pick(self, error))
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
static const MeasuredSize *home_of(const DomainTuner *self, size_t config) {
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

/* Puts these through the gate. Those that pass are added to `passed`, and the others are dropped.
 */
static bool check(DomainTuner *self, Positions members, CandidateSet *set, Candidates *passed,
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

static bool is_intact(const DomainTuner *self) {
    EACH(member, self->portfolio.members)
        if (self->timings.is_dropped[*member])
            return false;
    return true;
}

/* A member that fails at one of these is dropped like any other, and they are then used again. */
static bool measure_held_out(DomainTuner *self, Error *error) {
    size_t count = 0;
    for (size_t i = 0; i < self->timings.sizes.count; i++) {
        MeasuredSize *measured_size = self->timings.sizes.items[i];
        count += measured_size->is_held_out;
        if (measured_size->is_held_out && !measure(self, measured_size, error))
            return false;
    }
    for (size_t draws = 0; count < SCORED_SIZES && draws < 4 * (size_t)SCORED_SIZES; draws++) {
        MeasuredSize *measured_size = timings_add(&self->timings, points_random(&self->points), 0);
        if (!measured_size)
            continue;
        measured_size->is_held_out = true;
        count++;
        if (!measure(self, measured_size, error))
            return false;
    }
    return true;
}

/* They join the members, beyond `variants`, and only exceptions lead to them. */
static bool add_baselines(DomainTuner *self, CandidateSet *set, Candidates *passed, Error *error) {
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
static const Ranked *baseline_beside_first(const DomainTuner *self) {
    const MeasuredSize *home = home_of(self, self->portfolio.members.items[0]);
    if (timings_baseline_score(&self->timings, home) == 0)
        return NULL;
    Ranked baseline = {config_settings(self->arena, &self->job->parameters,
                                       &self->timings.configs.items[home->baseline]),
                       round_to_digits(home->times[home->baseline], LOCKED_DIGITS),
                       .size = size_at(self, home->point)};
    return arena_copy(self->arena, &baseline, sizeof baseline);
}

static bool settle_members(DomainTuner *self, Selection *selection, Error *error) {
    Candidates passed;
    do {
        passed = (Candidates){0};
        if (!replace_dropped(self, error) || !fit(self, error))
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
    DomainTuner self = {{tuner, whole->options},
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
    bool done = search_widely(&self, error) && measure_widely(&self, error) &&
                search_where_worst(&self, error) && settle_doubts(&self, error) &&
                settle_members(&self, selection, error) &&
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
