#include "tune/domain/domain_tuner.h"

#include "model/identity.h"
#include "tune/cost.h"
#include "tune/domain/specialized.h"

#include <math.h>

#define SEARCH_SHARE 0.6 /* of a budget in seconds */
/* A size of our own choosing is made smaller until it is within these. */
#define TIMED_BYTES 6e8
#define TIMED_S 2.0

enum {
    SEARCH_EVALS = 96,
    MOST_LISTED = 200,
    LISTED_SEARCHES = 4,
    DOUBT_ROUNDS = 2,
    TIMED_DOUBT_ROUNDS = 8, /* under a budget in seconds, as far as that goes */
    DOUBT_TREES = 6,
    DOUBT_DRAWS = 16,
    SCORED_SIZES = 24
};

typedef struct {
    Timings timings;
    const Job *job;
    Random random;
    uint64_t drawn;
    double deadline;
    Portfolio portfolio;
    Losses losses;
    Arena *arena;
} DomainTuner;

static size_t dimensions(const DomainTuner *self) {
    return self->job->domain.count;
}

/* `where` runs from 0 to 1 along each size, on a logarithmic scale. Sizes in use are often round,
 * and some variants are quicker there, so a size may be made a multiple of `round`. */
static Point point_at(const DomainTuner *self, const double *where, int64_t round) {
    Point point = {0};
    EACH(span, self->job->domain) {
        size_t i = POSITION(span, self->job->domain);
        double value = (double)GREATER(span->first, 1) *
                       pow((double)span->last / (double)GREATER(span->first, 1), where[i]);
        int64_t unit = round;
        while (unit > 1 && (double)unit > value / 2)
            unit /= 2;
        point.at[i] = span_nearest(*span, (double)unit * rint(value / (double)unit));
    }
    return point;
}

static double volume(const DomainTuner *self, const MeasuredSize *measured_size) {
    double product = measured_size && !isnan(measured_size->best);
    for (size_t i = 0; measured_size && i < dimensions(self); i++)
        product *= (double)GREATER(measured_size->point.at[i], 1);
    return product;
}

/* It is the measure of what others would cost. NULL until something has passed. */
static const MeasuredSize *largest_measured(const DomainTuner *self) {
    const MeasuredSize *largest = NULL;
    EACH(measured_size, self->timings.sizes)
        largest = volume(self, *measured_size) > volume(self, largest) ? *measured_size : largest;
    return largest;
}

static Size size_at(const DomainTuner *self, Point point) {
    return point_size(point, self->job->size_names, self->arena);
}

static KnownCost known_cost_of(const DomainTuner *self, const MeasuredSize *measured_size) {
    return (KnownCost){size_at(self, measured_size->point),
                       measured_size->reference_ms + 10 * measured_size->ms};
}

static bool is_affordable(DomainTuner *self, Point point) {
    const MeasuredSize *largest = largest_measured(self);
    return !largest ||
           size_is_affordable(self->timings.tuner, &largest->winner, known_cost_of(self, largest),
                              size_at(self, point), TIMED_BYTES, TIMED_S);
}

static Point affordable_point(DomainTuner *self, double *where, int64_t round) {
    for (int tries = 0; tries < 32 && !is_affordable(self, point_at(self, where, round)); tries++)
        for (size_t i = 0; i < dimensions(self); i++)
            where[i] *= 0.96;
    return point_at(self, where, round);
}

/* Steps by powers of the generalised golden ratio, which cover a cube evenly however few are taken.
 * The first is the middle. */
static Point next_point(DomainTuner *self) {
    double where[GS_MAX_SIZES] = {0};
    double ratio = 2;
    for (int i = 0; i < 32; i++)
        ratio = pow(1 + ratio, 1 / ((double)dimensions(self) + 1));
    for (size_t i = 0; i < dimensions(self); i++)
        where[i] = fmod(0.5 + (double)self->drawn / pow(ratio, (double)i + 1), 1);
    return affordable_point(self, where, self->drawn++ % 2 ? 1 : 128);
}

static Point random_point(DomainTuner *self) {
    double where[GS_MAX_SIZES] = {0};
    for (size_t i = 0; i < dimensions(self); i++)
        where[i] = random_real(&self->random);
    return affordable_point(self, where, random_below(&self->random, 2) ? 1 : 128);
}

/* Among more than three sizes, the later ones move with the first three. */
static Point corner(DomainTuner *self, size_t number, double inset, int64_t round) {
    double where[GS_MAX_SIZES] = {0};
    for (size_t i = 0; i < dimensions(self); i++)
        where[i] = number >> i % 3 & 1 ? 1 - inset : inset;
    return affordable_point(self, where, round);
}

static size_t corners(const DomainTuner *self) {
    return (size_t)1 << LESSER(dimensions(self), 3);
}

/* The script lists its sizes with the heaviest first. */
static MeasuredSize *add_listed(DomainTuner *self, size_t position) {
    const Job *job = self->job;
    return timings_add(&self->timings, point_of(job->sizes.items[position], job->size_names),
                       job->weights.items[position]);
}

static bool search_widely(DomainTuner *self, Error *error) {
    Budget whole = self->timings.options.budget;
    size_t listed = LESSER(self->job->weights.count, LISTED_SEARCHES);
    size_t count = 1 + listed + corners(self) + 2 * dimensions(self);
    double end = process_clock() + SEARCH_SHARE * whole.seconds;
    for (size_t i = 0; i < count; i++) {
        size_t number = i - 1 - listed;
        MeasuredSize *measured_size =
            i && i <= listed
                ? add_listed(self, i - 1)
                : timings_add(&self->timings,
                              i && number < corners(self)
                                  ? corner(self, number, 0.08, number % 3 == 1 ? 1 : 128)
                                  : next_point(self),
                              0);
        Budget share = {whole.evals || whole.seconds > 0 ? whole.evals : SEARCH_EVALS,
                        whole.seconds > 0 ? fmax(end - process_clock(), 1e-3) / (double)(count - i)
                                          : 0};
        if (measured_size && !timings_search(&self->timings, measured_size, share, error))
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
    for (size_t i = 0; measured && i < corners(self); i++)
        measured = measure(self, timings_add(timings, corner(self, i, 0, 1), 0), error);
    for (size_t i = 0; measured && i < 24 * LESSER(dimensions(self), 4) && has_time(self); i++)
        measured = measure(self, timings_add(timings, next_point(self), 0), error);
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

static bool fit(DomainTuner *self, Error *error) {
    const char *failure = self->timings.last_failure;
    bool is_served = false;
    timings_losses(&self->timings, &self->losses, self->arena);
    for (size_t i = 0; i < self->timings.configs.count; i++)
        is_served |= !self->timings.is_dropped[i];
    if (!is_served || !self->losses.rows.count)
        return fail(error, ERROR_CHECK, "no variant passed across the domain%s%s",
                    failure ? ". For one, " : "; `accepts` and `where` allow none in it",
                    failure ? failure : "");
    self->portfolio = portfolio_fit(&self->losses, self->job->variants, self->arena);
    return true;
}

/* Of a few random sizes, the one at which the trees would lose most by their differences. */
static Point most_doubted(DomainTuner *self, const Tree *trees) {
    Point doubted = {0};
    Positions members = self->portfolio.members;
    double losses[DOMAIN_MAX_CANDIDATES];
    double most = -1;
    for (int draw = 0; draw < DOUBT_DRAWS; draw++) {
        MeasuredSize measured_size = measured_size_at(random_point(self), 0);
        double least = LOSS_UNSERVED;
        double sum = 0;
        timings_losses_at(&self->timings, &measured_size, losses);
        for (size_t i = 0; i < DOUBT_TREES; i++) {
            double loss = losses[members.items[portfolio_stand_in(
                members, losses, tree_choose(trees[i], measured_size.point))]];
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
        Tree trees[DOUBT_TREES];
        if (!replace_dropped(self, error) || !fit(self, error))
            return false;
        for (size_t i = 0; i < DOUBT_TREES; i++)
            trees[i] = portfolio_resample(&self->losses, self->portfolio.members, &self->random,
                                          self->arena);
        for (size_t i = 0; i < 8 * LESSER(dimensions(self), 4) && has_time(self); i++)
            if (!measure(self, timings_add(&self->timings, most_doubted(self, trees), 0), error))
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

/* The lock entry records the size at which the first variant came closest to the best. */
static bool check_members(DomainTuner *self, Selection *selection, Error *error) {
    Timings *timings = &self->timings;
    Positions members = self->portfolio.members;
    Candidates candidates = {0};
    EACH(member, members) {
        const MeasuredSize *home = home_of(self, *member);
        Candidate *candidate =
            candidate_new(&selection->candidates, &timings->configs.items[*member],
                          size_at(self, home->point), 0, error);
        if (!candidate)
            return false;
        candidate_set_figures(candidate, &(Result){.time_ms = home->times[*member], .samples = 1});
        *LIST_ADD(self->arena, &candidates) = candidate;
    }
    if (!gate_run(timings->options.gate, candidates, self->arena, error))
        return false;
    EACH(candidate, candidates)
        if (!candidate_stands(*candidate))
            timings_drop(timings, members.items[POSITION(candidate, candidates)],
                         (*candidate)->failure.message);
    selection->ranking = (Candidates){candidates.items, 1};
    selection->reserves = (Candidates){candidates.items + 1, candidates.count - 1};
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
        MeasuredSize *measured_size = timings_add(&self->timings, random_point(self), 0);
        if (!measured_size)
            continue;
        measured_size->is_held_out = true;
        count++;
        if (!measure(self, measured_size, error))
            return false;
    }
    return true;
}

/* The configuration that the nearest searched size would give, among those that serve this one. */
static double nearest_loss(const DomainTuner *self, const MeasuredSize *measured_size,
                           const double *losses) {
    double nearest = INFINITY;
    double loss = 0;
    EACH(other, self->timings.sizes)
        EACH(config, self->timings.configs) {
            double own = losses[POSITION(config, self->timings.configs)];
            if ((*other)->is_searched && config_equal(config, &(*other)->winner) &&
                own < LOSS_UNSERVED &&
                point_distance(measured_size->point, (*other)->point) < nearest) {
                nearest = point_distance(measured_size->point, (*other)->point);
                loss = own;
            }
        }
    return loss;
}

static void score(DomainTuner *self, Dispatch *dispatch, Run *run) {
    Positions members = self->portfolio.members;
    double losses[DOMAIN_MAX_CANDIDATES];
    *dispatch = (Dispatch){identity_of_domain(self->job), self->portfolio.tree, .worst = 1,
                           .fitted_sizes = self->losses.rows.count};
    EACH(slot, self->timings.sizes) {
        const MeasuredSize *measured_size = *slot;
        timings_losses_at(&self->timings, measured_size, losses);
        size_t variant =
            portfolio_stand_in(members, losses, tree_choose(dispatch->tree, measured_size->point));
        SizeRecord record = {size_at(self, measured_size->point), variant,
                             1 / (1 + losses[members.items[variant]]), measured_size->is_held_out,
                             measured_size->is_searched};
        if (isnan(measured_size->best))
            continue;
        if (losses[members.items[variant]] >= LOSS_UNSERVED)
            error_warn("no embedded variant serves %s, though another could; raise `variants`",
                       job_size_text(self->job, self->arena, record.size));
        *LIST_ADD(self->arena, &run->records) = record;
        if (!measured_size->is_held_out)
            continue;
        dispatch->scored_sizes++;
        dispatch->score += log(record.share);
        dispatch->nearest_score -= log1p(nearest_loss(self, measured_size, losses));
        dispatch->worst_size = record.share <= dispatch->worst ? record.size : dispatch->worst_size;
        dispatch->worst = fmin(dispatch->worst, record.share);
    }
    dispatch->score = exp(dispatch->score / (double)GREATER(dispatch->scored_sizes, 1));
    dispatch->nearest_score =
        exp(dispatch->nearest_score / (double)GREATER(dispatch->scored_sizes, 1));
}

static bool settle_members(DomainTuner *self, Selection *selection, Error *error) {
    do {
        if (!replace_dropped(self, error) || !fit(self, error) ||
            !check_members(self, selection, error) ||
            (is_intact(self) && !measure_held_out(self, error)))
            return false;
    } while (!is_intact(self));
    return true;
}

bool domain_select(SizeTuner *whole, Selection *selection, Error *error) {
    Tuner *tuner = whole->tuner;
    double seconds = whole->options.budget.seconds;
    double start = process_clock();
    DomainTuner self = {{tuner, whole->options},
                        tuner->job,
                        {whole->options.seed},
                        .deadline = seconds > 0 ? start + seconds : 0,
                        .arena = &whole->arena};
    Dispatch *dispatch = arena_new(self.arena, 1, sizeof *dispatch);
    *selection = (Selection){{tuner}, .dispatch = dispatch};
    whole->run = (Run){tuner->job->name, tuner->hardware->facts.name, .device = *tuner->hardware};
    if (whole->options.shards)
        return fail(error, ERROR_INPUT,
                    "a domain cannot be tuned in shards; give several GPUs with --device instead");
    bool done = search_widely(&self, error) && measure_widely(&self, error) &&
                settle_doubts(&self, error) && settle_members(&self, selection, error) &&
                (!tuner->job->specialize.count ||
                 domain_specialize(&self.timings, &self.portfolio, selection, error));
    if (done)
        score(&self, dispatch, &whole->run);
    whole->measured = self.timings.measured;
    whole->reused = self.timings.reused;
    whole->search = (Search){.elapsed = process_clock() - start, .reason = "the domain is covered"};
    arena_free(&self.timings.arena);
    return done;
}
