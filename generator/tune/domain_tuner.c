#include "tune/domain_tuner.h"

#include "compile/fingerprint.h"
#include "tune/cost.h"
#include "tune/ranked.h"
#include "tune/survey.h"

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
    Survey survey;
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
    EACH(measured_size, self->survey.sizes)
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
    return !largest || size_is_affordable(self->survey.scheduler, &largest->winner,
                                          known_cost_of(self, largest), size_at(self, point),
                                          TIMED_BYTES, TIMED_S);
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
    return survey_add(&self->survey, point_of(job->sizes.items[position], job->size_names),
                      job->weights.items[position]);
}

static bool search_widely(DomainTuner *self, Error *error) {
    Budget whole = self->survey.options.budget;
    size_t listed = LESSER(self->job->weights.count, LISTED_SEARCHES);
    size_t count = 1 + listed + corners(self) + 2 * dimensions(self);
    double end = process_clock() + SEARCH_SHARE * whole.seconds;
    for (size_t i = 0; i < count; i++) {
        size_t number = i - 1 - listed;
        MeasuredSize *measured_size =
            i && i <= listed
                ? add_listed(self, i - 1)
                : survey_add(&self->survey,
                             i && number < corners(self)
                                 ? corner(self, number, 0.08, number % 3 == 1 ? 1 : 128)
                                 : next_point(self),
                             0);
        Budget share = {whole.evals || whole.seconds > 0 ? whole.evals : SEARCH_EVALS,
                        whole.seconds > 0 ? fmax(end - process_clock(), 1e-3) / (double)(count - i)
                                          : 0};
        if (measured_size && !survey_search(&self->survey, measured_size, share, error))
            return false;
    }
    return true;
}

static bool measure(DomainTuner *self, MeasuredSize *measured_size, Error *error) {
    return !measured_size ||
           survey_measure(&self->survey, measured_size, self->portfolio.members, error);
}

static bool has_time(const DomainTuner *self) {
    return self->deadline == 0 || process_clock() < self->deadline;
}

/* The sizes that were searched come first, since the later contenders have not run at those. */
static bool measure_widely(DomainTuner *self, Error *error) {
    Survey *survey = &self->survey;
    bool measured = true;
    for (size_t i = 0, searched = survey->sizes.count; measured && i < searched; i++)
        measured = measure(self, survey->sizes.items[i], error);
    for (size_t i = 0;
         measured && i < LESSER(self->job->weights.count, MOST_LISTED) && has_time(self); i++)
        measured = measure(self, add_listed(self, i), error);
    for (size_t i = 0; measured && i < corners(self); i++)
        measured = measure(self, survey_add(survey, corner(self, i, 0, 1), 0), error);
    for (size_t i = 0; measured && i < 24 * LESSER(dimensions(self), 4) && has_time(self); i++)
        measured = measure(self, survey_add(survey, next_point(self), 0), error);
    return measured;
}

/* The next best of each search take the places of those that were dropped. */
static bool replace_dropped(DomainTuner *self, Error *error) {
    Survey *survey = &self->survey;
    size_t before = survey->contenders.count;
    size_t sizes = survey->sizes.count;
    survey_refill(survey);
    for (size_t i = 0; survey->contenders.count > before && i < sizes; i++)
        if (!survey_measure(survey, survey->sizes.items[i], (Positions){0}, error))
            return false;
    return true;
}

static bool fit(DomainTuner *self, Error *error) {
    const char *failure = self->survey.last_failure;
    bool is_served = false;
    if (!survey_losses(&self->survey, &self->losses, self->arena, error))
        return false;
    EACH(contender, self->survey.contenders)
        is_served |= !contender->is_dropped;
    if (!is_served || !self->losses.rows.count)
        return fail(error, ERROR_CHECK, "no variant passed across the domain%s%s",
                    failure ? ". For one, " : "; `accepts` and `where` allow none in it",
                    failure ? failure : "");
    self->portfolio = portfolio_fit(&self->losses, self->job->variants, self->arena);
    return true;
}

/* Of a few random sizes, the one at which the trees would lose most by their differences. */
static bool most_doubted(DomainTuner *self, const Tree *trees, Point *doubted, Error *error) {
    Positions members = self->portfolio.members;
    double losses[SURVEY_MAX_CANDIDATES];
    double most = -1;
    for (int draw = 0; draw < DOUBT_DRAWS; draw++) {
        MeasuredSize measured_size = measured_size_at(random_point(self), 0);
        double least = LOSS_UNSERVED;
        double sum = 0;
        if (!survey_losses_at(&self->survey, &measured_size, losses, self->arena, error))
            return false;
        for (size_t i = 0; i < DOUBT_TREES; i++) {
            double loss = losses[members.items[portfolio_stand_in(
                members, losses, tree_choose(trees[i], measured_size.point))]];
            least = fmin(least, loss);
            sum += loss;
        }
        *doubted = sum - DOUBT_TREES * least > most ? measured_size.point : *doubted;
        most = fmax(most, sum - DOUBT_TREES * least);
    }
    return true;
}

static bool settle_doubts(DomainTuner *self, Error *error) {
    int rounds = self->deadline > 0 ? TIMED_DOUBT_ROUNDS : DOUBT_ROUNDS;
    for (int round = 0; round < rounds && has_time(self); round++) {
        Tree trees[DOUBT_TREES];
        Point point = {0};
        if (!replace_dropped(self, error) || !fit(self, error))
            return false;
        for (size_t i = 0; i < DOUBT_TREES; i++)
            trees[i] = portfolio_resample(&self->losses, self->portfolio.members, &self->random,
                                          self->arena);
        for (size_t i = 0; i < 8 * LESSER(dimensions(self), 4) && has_time(self); i++)
            if (!most_doubted(self, trees, &point, error) ||
                !measure(self, survey_add(&self->survey, point, 0), error))
                return false;
    }
    return true;
}

/* Where it comes closest to the best. */
static const MeasuredSize *home_of(const DomainTuner *self, size_t contender) {
    const MeasuredSize *home = self->survey.sizes.items[0];
    double least = INFINITY;
    EACH(measured_size, self->survey.sizes) {
        double ratio = ((*measured_size)->scores[contender] - (*measured_size)->best) /
                       fmax(fabs((*measured_size)->best), 1e-300);
        home = ratio < least ? *measured_size : home;
        least = fmin(least, ratio);
    }
    return home;
}

/* The lock entry records the size at which the first variant came closest to the best. */
static bool check_members(DomainTuner *self, LockEntry *entry, Error *error) {
    Survey *survey = &self->survey;
    Positions members = self->portfolio.members;
    Candidates candidates = {0};
    EACH(member, members) {
        const MeasuredSize *home = home_of(self, *member);
        *LIST_ADD(self->arena, &candidates) =
            (Candidate){survey->contenders.items[*member].config, size_at(self, home->point),
                        home->times[*member]};
    }
    Size first = size_at(self, home_of(self, members.items[0])->point);
    *entry = (LockEntry){self->job->name, survey->scheduler->hardware->facts, first,
                         self->job->objective, .compiler = survey->scheduler->compiler};
    if (!gate_run(survey->options.gate, candidates, self->arena, error))
        return false;
    EACH(candidate, candidates) {
        size_t i = POSITION(candidate, candidates);
        Ranked *ranked = i ? LIST_ADD(self->arena, &entry->reserves) : &entry->winner;
        *ranked = ranked_of_result(&(Result){.time_ms = candidate->ms, .samples = 1});
        ranked->size = candidate->home;
        if (candidate->failure.status != STATUS_OK)
            survey_drop(survey, members.items[i], candidate->failure.message);
        else if (!ranked_identify(ranked, self->job, candidate, entry, self->arena, error))
            return false;
    }
    return true;
}

static bool is_intact(const DomainTuner *self) {
    EACH(member, self->portfolio.members)
        if (self->survey.contenders.items[*member].is_dropped)
            return false;
    return true;
}

/* A member that fails at one of these is dropped like any other, and they are then used again. */
static bool measure_held_out(DomainTuner *self, Error *error) {
    size_t count = 0;
    for (size_t i = 0; i < self->survey.sizes.count; i++)
        if (self->survey.sizes.items[i]->is_held_out && ++count &&
            !measure(self, self->survey.sizes.items[i], error))
            return false;
    for (size_t draws = 0; count < SCORED_SIZES && draws < 4 * (size_t)SCORED_SIZES; draws++) {
        MeasuredSize *measured_size = survey_add(&self->survey, random_point(self), 0);
        if (measured_size && (measured_size->is_held_out = ++count) &&
            !measure(self, measured_size, error))
            return false;
    }
    return true;
}

/* The contender that the nearest searched size would give, among those that serve this one. */
static double nearest_loss(const DomainTuner *self, const MeasuredSize *measured_size,
                           const double *losses) {
    double nearest = INFINITY;
    double loss = 0;
    EACH(other, self->survey.sizes)
        EACH(contender, self->survey.contenders) {
            double own = losses[POSITION(contender, self->survey.contenders)];
            if ((*other)->is_searched && config_equal(&contender->config, &(*other)->winner) &&
                own < LOSS_UNSERVED &&
                point_distance(measured_size->point, (*other)->point) < nearest) {
                nearest = point_distance(measured_size->point, (*other)->point);
                loss = own;
            }
        }
    return loss;
}

static bool score(DomainTuner *self, Dispatch *dispatch, Run *run, Error *error) {
    Positions members = self->portfolio.members;
    double losses[SURVEY_MAX_CANDIDATES];
    *dispatch = (Dispatch){identity_of_domain(self->job), self->portfolio.tree, .worst = 1,
                           .fitted_sizes = self->losses.rows.count};
    EACH(slot, self->survey.sizes) {
        const MeasuredSize *measured_size = *slot;
        if (!survey_losses_at(&self->survey, measured_size, losses, self->arena, error))
            return false;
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
    return true;
}

/* The store keeps the map of the domain, for the report, as a run that has no size. */
static bool conclude(DomainTuner *self, LockEntry *entry, Error *error) {
    Scheduler *scheduler = self->survey.scheduler;
    Dispatch *dispatch = arena_new(self->arena, 1, sizeof *dispatch);
    Run run = {self->job->name, scheduler->hardware->facts.name, .device = *scheduler->hardware,
               .entry = entry};
    do {
        if (!replace_dropped(self, error) || !fit(self, error) ||
            !check_members(self, entry, error) ||
            (is_intact(self) && !measure_held_out(self, error)))
            return false;
    } while (!is_intact(self));
    const Config *first = &self->survey.contenders.items[self->portfolio.members.items[0]].config;
    entry->dispatch = dispatch;
    return score(self, dispatch, &run, error) &&
           fingerprint_take(self->job, scheduler->pool->toolchain, first, entry, self->arena,
                            error) &&
           gate_sign(self->survey.options.gate, first, entry, self->arena, error) &&
           store_set_run(scheduler->store, &run, error);
}

bool domain_tuner_run(DomainResult *outcome, Scheduler *scheduler, const StudyOptions *options,
                      Arena *arena, Error *error) {
    double seconds = options->budget.seconds;
    DomainTuner self = {{scheduler, *options},
                        scheduler->job,
                        {options->seed},
                        .deadline = seconds > 0 ? process_clock() + seconds : 0,
                        .arena = arena};
    LockEntry *entry = arena_new(arena, 1, sizeof *entry);
    bool done =
        search_widely(&self, error) && measure_widely(&self, error) && settle_doubts(&self, error);
    double start = process_clock() - scheduler->profile.searching;
    done = done && conclude(&self, entry, error);
    scheduler->profile.finals += process_clock() - scheduler->profile.searching - start;
    *outcome = (DomainResult){entry, self.survey.measured, self.survey.reused};
    arena_free(&self.survey.arena);
    return done;
}
