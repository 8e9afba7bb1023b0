#include "tune/domain/survey.h"

#include <math.h>

/* Of a budget in seconds. */
#define SEARCH_SHARE 0.55
#define SECOND_SEARCH_SHARE 0.2

/* The largest size gets this many times as long a search as the smallest. What wins there has large
 * tiles, which are slow to compile, and at small sizes little differs but the launch. */
#define FOR_THE_LARGEST 8.0

enum {
    SEARCH_EVALS = 96,
    MOST_LISTED = 200,
    LISTED_SEARCHES = 8,
    DOUBT_ROUNDS = 2,
    TIMED_DOUBT_ROUNDS = 8, /* under a budget in seconds, as far as that goes */
    DOUBT_TREES = 6,
    DOUBT_DRAWS = 16
};

static size_t dimensions(const Survey *self) {
    return self->job->domain.count;
}

/* The script lists its sizes with the heaviest first. */
static MeasuredSize *add_listed(Survey *self, size_t position) {
    const Job *job = self->job;
    return timings_add(&self->timings, point_of(job->sizes.items[position], job->size_names),
                       job->weights.items[position]);
}

/* For one of the searches that are `left` to share the time until `end`. */
static Budget search_budget(const Survey *self, Point point, double end, size_t left) {
    Budget whole = self->timings.options.budget;
    double weight = pow(FOR_THE_LARGEST, points_largeness(&self->points, point) - 0.5);
    double share = weight / (weight + (double)left - 1);
    return (Budget){whole.evals || whole.seconds > 0 ? whole.evals : SEARCH_EVALS,
                    whole.seconds > 0 ? fmax(end - process_clock(), 1e-3) * share : 0};
}

static bool search_widely(Survey *self, Error *error) {
    size_t listed = LESSER(self->job->weights.count, LISTED_SEARCHES);
    size_t count = 1 + listed + points_corner_count(&self->points) + 2 * dimensions(self);
    double end = process_clock() + SEARCH_SHARE * self->timings.options.budget.seconds;
    for (size_t i = 0; i < count; i++) {
        size_t number = i - 1 - listed;
        MeasuredSize *measured_size =
            i && i <= listed
                ? add_listed(self, i - 1)
                : timings_add(&self->timings,
                              i && number < points_corner_count(&self->points)
                                  ? points_corner(&self->points, number, 0.08, number % 3 != 1)
                                  : points_next(&self->points),
                              0);
        if (measured_size &&
            !timings_search(&self->timings, measured_size,
                            search_budget(self, measured_size->point, end, count - i), error))
            return false;
    }
    return true;
}

bool survey_measure(Survey *self, MeasuredSize *measured_size, Error *error) {
    return !measured_size ||
           timings_measure(&self->timings, measured_size, self->portfolio.members, error);
}

static bool has_time(const Survey *self) {
    return self->deadline == 0 || process_clock() < self->deadline;
}

/* The sizes that were searched come first, since the later configurations have not run at those. */
static bool measure_widely(Survey *self, Error *error) {
    Timings *timings = &self->timings;
    bool measured = true;
    for (size_t i = 0, searched = timings->sizes.count; measured && i < searched; i++)
        measured = survey_measure(self, timings->sizes.items[i], error);
    for (size_t i = 0;
         measured && i < LESSER(self->job->weights.count, MOST_LISTED) && has_time(self); i++)
        measured = survey_measure(self, add_listed(self, i), error);
    for (size_t i = 0; measured && i < points_corner_count(&self->points); i++)
        measured = survey_measure(
            self, timings_add(timings, points_corner(&self->points, i, 0, false), 0), error);
    for (size_t i = 0; measured && i < 24 * LESSER(dimensions(self), 4) && has_time(self); i++)
        measured = survey_measure(self, timings_add(timings, points_next(&self->points), 0), error);
    return measured;
}

bool survey_replace_dropped(Survey *self, Error *error) {
    Timings *timings = &self->timings;
    size_t before = timings->configs.count;
    size_t sizes = timings->sizes.count;
    timings_refill(timings);
    for (size_t i = 0; timings->configs.count > before && i < sizes; i++)
        if (!timings_measure(timings, timings->sizes.items[i], (Positions){0}, error))
            return false;
    return true;
}

bool survey_pick(Survey *self, Error *error) {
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

static size_t count_nearer(const Survey *self, Point centre, Point point, bool searched) {
    size_t nearer = 0;
    EACH(other, self->timings.sizes)
        nearer += ((*other)->is_searched || !searched) &&
                  point_distance(centre, (*other)->point) < point_distance(centre, point);
    return nearer;
}

/* Where the winners of the nearest searches all do well, no search is likely to find better. Where
 * they do badly, the size lies between their homes, and so may its own best configuration. */
static double likely_loss(const Survey *self, const MeasuredSize *measured_size) {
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
static bool measure_around(Survey *self, const MeasuredSize *centre, Error *error) {
    EACH(measured_size, self->timings.sizes)
        if (count_nearer(self, centre->point, (*measured_size)->point, false) <=
                3 * dimensions(self) &&
            !survey_measure(self, *measured_size, error))
            return false;
    return true;
}

static bool search_where_worst(Survey *self, Error *error) {
    double end = process_clock() + SECOND_SEARCH_SHARE * self->timings.options.budget.seconds;
    for (size_t left = 2 * LESSER(dimensions(self), 4); left && has_time(self); left--) {
        MeasuredSize *worst = NULL;
        double most = 0;
        if (!survey_replace_dropped(self, error) || !survey_pick(self, error))
            return false;
        EACH(measured_size, self->timings.sizes) {
            double loss = isnan((*measured_size)->best) ? 0 : likely_loss(self, *measured_size);
            worst = loss > most ? *measured_size : worst;
            most = fmax(most, loss);
        }
        if (!worst)
            return true;
        Budget budget = search_budget(self, worst->point, end, left);
        budget.evals = (budget.evals + 1) / 2;
        if (!timings_search(&self->timings, worst, budget, error) ||
            !measure_around(self, worst, error))
            return false;
    }
    return true;
}

/* Of a few random sizes, the one at which the trees would lose most by their differences. */
static Point most_doubted(Survey *self, const Portfolio *trees) {
    Point doubted = {0};
    Positions members = self->portfolio.members;
    double losses[DOMAIN_MAX_CANDIDATES];
    double most = -1;
    for (int draw = 0; draw < DOUBT_DRAWS; draw++) {
        MeasuredSize measured_size = measured_size_at(points_random(&self->points), 0);
        double least = LOSS_UNSERVED;
        double sum = 0;
        EACH(member, members)
            losses[*member] = timings_loss_at(&self->timings, &measured_size, *member);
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

static bool settle_doubts(Survey *self, Error *error) {
    int rounds = self->deadline > 0 ? TIMED_DOUBT_ROUNDS : DOUBT_ROUNDS;
    for (int round = 0; round < rounds && has_time(self); round++) {
        Portfolio trees[DOUBT_TREES];
        if (!survey_replace_dropped(self, error) || !survey_pick(self, error))
            return false;
        for (size_t i = 0; i < DOUBT_TREES; i++)
            trees[i] = portfolio_resample(&self->losses, self->portfolio.members,
                                          &self->points.random, self->arena);
        for (size_t i = 0; i < 8 * LESSER(dimensions(self), 4) && has_time(self); i++)
            if (!survey_measure(self, timings_add(&self->timings, most_doubted(self, trees), 0),
                                error))
                return false;
    }
    return true;
}

bool survey_run(Survey *self, Error *error) {
    return search_widely(self, error) && measure_widely(self, error) &&
           search_where_worst(self, error) && settle_doubts(self, error);
}
