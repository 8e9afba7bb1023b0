#include "tune/domain/timings.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HOPELESS_LOSS 0.5
#define WORST_COUNTED 8.0
#define NOISE 0.02
#define JITTER_MS 3e-4    /* of events */
#define LISTED_WEIGHT 2.0 /* of all the listed sizes together, against all the others */

enum { KEPT_FROM_A_SEARCH = 3, NEIGHBOURS = 4 };

double point_distance(Point left, Point right) {
    double distance = 0;
    for (size_t i = 0; i < GS_MAX_SIZES; i++)
        distance += fabs(log((double)GREATER(left.at[i], 1) / (double)GREATER(right.at[i], 1)));
    return distance;
}

MeasuredSize measured_size_at(Point point, double weight) {
    MeasuredSize measured_size = {point, weight, .baseline = NO_BASELINE, .best = NAN};
    for (size_t i = 0; i < DOMAIN_MAX_CANDIDATES; i++)
        measured_size.scores[i] = NAN;
    return measured_size;
}

MeasuredSize *timings_add(Timings *timings, Point point, double weight) {
    EACH(measured_size, timings->sizes)
        if (memcmp(&(*measured_size)->point, &point, sizeof point) == 0)
            return NULL;
    MeasuredSize measured_size = measured_size_at(point, weight);
    return *LIST_ADD(&timings->arena, &timings->sizes) =
               arena_copy(&timings->arena, &measured_size, sizeof measured_size);
}

static void choose_next_best(const Timings *timings, MeasuredSize *measured_size) {
    measured_size->best = NAN;
    EACH(config, timings->configs) {
        size_t i = POSITION(config, timings->configs);
        if (timings->is_dropped[i] || !isfinite(measured_size->scores[i]) ||
            measured_size->scores[i] >= measured_size->best)
            continue;
        measured_size->best = measured_size->scores[i];
        measured_size->ms = measured_size->times[i];
        measured_size->winner = *config;
    }
}

void timings_drop(Timings *timings, size_t config, const char *reason) {
    const Config *dropped = &timings->configs.items[config];
    timings->last_failure = arena_format(
        &timings->arena, "%s is dropped, because %s",
        config_text(&timings->arena, &timings->tuner->job->parameters, dropped), reason);
    timings->is_dropped[config] = true;
    EACH(measured_size, timings->sizes)
        if (config_equal(&(*measured_size)->winner, dropped))
            choose_next_best(timings, *measured_size);
}

/* Its position among those that are measured, which it joins if it is new and there is room. */
static size_t enrol(Timings *timings, const Config *config) {
    EACH(known, timings->configs)
        if (config_equal(known, config))
            return POSITION(known, timings->configs);
    if (timings->configs.count == DOMAIN_MAX_CANDIDATES)
        return NO_BASELINE;
    *LIST_ADD(&timings->arena, &timings->configs) = *config;
    return timings->configs.count - 1;
}

/* Twins have the very same score, and one stands for all. */
static Configs ranking_of(const Search *search, Arena *arena) {
    SCOPED_ARENA(scratch);
    Trials trials = search_ranking(search, &scratch);
    Configs ranking = {0};
    EACH(trial, trials)
        if (trial == trials.items || trial[-1]->result.score != (*trial)->result.score ||
            trial[-1]->result.time_ms != (*trial)->result.time_ms)
            *LIST_ADD(arena, &ranking) = (*trial)->config;
    return ranking;
}

void timings_refill(Timings *timings) {
    EACH(measured_size, timings->sizes) {
        size_t standing = 0;
        EACH(config, (*measured_size)->ranking)
            if (standing < KEPT_FROM_A_SEARCH && timings->configs.count + 1 < DOMAIN_MAX_CANDIDATES)
                standing += !timings->is_dropped[enrol(timings, config)];
    }
}

/* A configuration that is wrong at a size which it accepts cannot be trusted at any. */
static void record(Timings *timings, MeasuredSize *measured_size, const SizeTuner *size_tuner) {
    const Trial *best = size_tuner->search.best;
    const char *where =
        arena_format(&timings->arena, "at %s",
                     job_size_text(timings->tuner->job, &timings->arena, size_tuner->place.size));
    timings->measured += size_tuner->measured;
    timings->reused += size_tuner->reused;
    if (size_tuner->measured)
        measured_size->reference_ms = size_tuner->reference_ms;
    if (best && !(best->result.score >= measured_size->best)) {
        measured_size->best = best->result.score;
        measured_size->ms = best->result.time_ms;
        measured_size->winner = best->config;
    }
    EACH(config, timings->configs) {
        const Trial *trial = search_find(&size_tuner->search, config);
        size_t i = POSITION(config, timings->configs);
        if (!trial || !trial->finished)
            continue;
        measured_size->scores[i] =
            trial->result.status == STATUS_OK ? trial->result.score : INFINITY;
        measured_size->times[i] = trial->result.time_ms;
        if (trial->result.status == STATUS_OK || trial->result.status == STATUS_LAUNCH_ERROR ||
            timings->is_dropped[i])
            continue;
        timings_drop(timings, i,
                     arena_format(&timings->arena, "it failed %s (%s): %s", where,
                                  status_name(trial->result.status), trial->result.message));
        error_warn("%.*s", (int)strcspn(timings->last_failure, "\n"), timings->last_failure);
    }
    for (size_t i = 0; !best && !timings->last_failure && i < size_tuner->search.count; i++)
        timings->last_failure =
            arena_format(&timings->arena, "%s, with %s: %s", where,
                         config_text(&timings->arena, &timings->tuner->job->parameters,
                                     &size_tuner->search.trials[i]->config),
                         size_tuner->search.trials[i]->result.message);
}

static bool serves(const Timings *timings, const MeasuredSize *measured_size, size_t config) {
    SCOPED_ARENA(arena);
    const Job *job = timings->tuner->job;
    if (measured_size->is_known_to_serve[config])
        return true;
    Size size = point_size(measured_size->point, job->size_names, &arena);
    return job_serves(job, &timings->configs.items[config], tuner_place(timings->tuner, size),
                      size);
}

Size timings_size(Timings *timings, Point point) {
    return point_size(point, timings->tuner->job->size_names, &timings->arena);
}

/* One that `where` rules out there may be unfit to run. */
static bool enrol_baseline(Timings *timings, MeasuredSize *measured_size, Error *error) {
    const Job *job = timings->tuner->job;
    Config baseline;
    bool is_allowed = false;
    if (!job->baseline || measured_size->baseline != NO_BASELINE)
        return true;
    Place place = tuner_place(timings->tuner, timings_size(timings, measured_size->point));
    if (!job_baseline(job, place, &baseline, error) ||
        !job_allows(job, &baseline, place, &is_allowed, error))
        return false;
    if (is_allowed)
        measured_size->baseline = enrol(timings, &baseline);
    return true;
}

/* Where `accepts` or the constraints leave nothing, there is nothing to measure. */
bool timings_search(Timings *timings, MeasuredSize *measured_size, Budget budget, Error *error) {
    SCOPED(size_tuner_close) SizeTuner size_tuner = {0};
    TuningOptions options = timings->options;
    options.budget = budget;
    options.seed += timings->sizes.count;
    EACH(other, timings->sizes)
        if ((*other)->is_searched && !isnan((*other)->best))
            *LIST_ADD(&timings->arena, &options.hints) = (*other)->winner;
    if (!size_tuner_search(&size_tuner, timings_size(timings, measured_size->point), &options,
                           error))
        return error->kind == ERROR_CHECK && !size_tuner.search.space;
    measured_size->is_searched = true;
    if (!enrol_baseline(timings, measured_size, error))
        return false;
    measured_size->ranking = ranking_of(&size_tuner.search, &timings->arena);
    timings_refill(timings);
    record(timings, measured_size, &size_tuner);
    return true;
}

static double measured_loss(const MeasuredSize *measured_size, size_t config) {
    double loss = (measured_size->scores[config] - measured_size->best) /
                  fmax(fabs(measured_size->best), 1e-300);
    return isinf(loss) ? LOSS_UNSERVED : fmin(loss, WORST_COUNTED);
}

/* The least and the mean of its losses at the nearest measured sizes where it ran; the least is 0
 * if they are too few. */
static double loss_nearby(const Timings *timings, const MeasuredSize *measured_size, size_t config,
                          double *mean) {
    double least = INFINITY;
    double sum = 0;
    double after = 0;
    size_t found = 0;
    for (; found < NEIGHBOURS; found++) {
        const MeasuredSize *next = NULL;
        double nearest = INFINITY;
        EACH(other, timings->sizes) {
            double distance = isfinite((*other)->scores[config]) && !(*other)->is_held_out
                                  ? point_distance(measured_size->point, (*other)->point)
                                  : INFINITY;
            next = distance > after && distance < nearest ? *other : next;
            nearest = next == *other ? distance : nearest;
        }
        if (!next)
            break;
        least = fmin(least, measured_loss(next, config));
        sum += measured_loss(next, config);
        after = nearest;
    }
    *mean = found ? sum / (double)found : WORST_COUNTED;
    return found == NEIGHBOURS ? least : 0;
}

bool timings_run(const Timings *timings, Size size, Configs configs, SizeTuner *size_tuner,
                 Error *error) {
    TuningOptions options = timings->options;
    options.hints = configs;
    options.only_hints = true;
    options.budget = (Budget){0};
    options.strategy = strategy_named("exhaustive");
    return size_tuner_search(size_tuner, size, &options, error);
}

bool timings_measure(Timings *timings, MeasuredSize *measured_size, Positions required,
                     Error *error) {
    SCOPED(size_tuner_close) SizeTuner size_tuner = {0};
    SCOPED_ARENA(arena);
    Configs wanted = {0};
    Size size = point_size(measured_size->point, timings->tuner->job->size_names, &arena);
    if (!enrol_baseline(timings, measured_size, error))
        return false;
    EACH(config, timings->configs) {
        size_t i = POSITION(config, timings->configs);
        bool is_wanted = i == measured_size->baseline ||
                         loss_nearby(timings, measured_size, i, &(double){0}) < HOPELESS_LOSS;
        EACH(member, required)
            is_wanted |= *member == i;
        if (timings->is_dropped[i] || !isnan(measured_size->scores[i]))
            continue;
        bool served = serves(timings, measured_size, i);
        measured_size->is_known_to_serve[i] = served;
        measured_size->scores[i] = served ? NAN : INFINITY;
        if (served && (is_wanted || !wanted.count))
            *LIST_ADD(&arena, &wanted) = *config;
    }
    if (wanted.count && !timings_run(timings, size, wanted, &size_tuner, error))
        return false;
    if (wanted.count)
        record(timings, measured_size, &size_tuner);
    return true;
}

double timings_loss_at(const Timings *timings, const MeasuredSize *measured_size, size_t config) {
    double loss = LOSS_UNSERVED;
    if (timings->is_dropped[config])
        return loss;
    if (!isnan(measured_size->scores[config]))
        return isnan(measured_size->best) ? loss : measured_loss(measured_size, config);
    if (serves(timings, measured_size, config))
        loss_nearby(timings, measured_size, config, &loss);
    return loss;
}

void timings_losses_at(const Timings *timings, const MeasuredSize *measured_size, double *losses) {
    for (size_t i = 0; i < timings->configs.count; i++)
        losses[i] = timings_loss_at(timings, measured_size, i);
}

double timings_baseline_score(const Timings *timings, const MeasuredSize *measured_size) {
    size_t baseline = measured_size->baseline;
    bool is_known = baseline != NO_BASELINE && !timings->is_dropped[baseline] &&
                    isfinite(measured_size->scores[baseline]);
    return is_known ? measured_size->scores[baseline] : 0;
}

double timings_allowed_loss(const Timings *timings, const MeasuredSize *measured_size) {
    const Job *job = timings->tuner->job;
    if (timings_baseline_score(timings, measured_size) == 0)
        return 0;
    double jitter =
        job->objective == OBJECTIVE_TIME && !job->graph ? JITTER_MS / measured_size->ms : 0;
    return (1 + measured_loss(measured_size, measured_size->baseline)) * (1 + NOISE) + jitter - 1;
}

/* A listed size counts by its weight and its time, so that what is made least is the time lost. */
void timings_losses(const Timings *timings, Losses *losses, Arena *arena) {
    double listed_time = 0;
    double others = 0;
    *losses = (Losses){.dimensions = timings->tuner->job->size_names.count,
                       .candidates = timings->configs.count};
    EACH(measured_size, timings->sizes) {
        listed_time += (*measured_size)->weight * (*measured_size)->ms;
        others += (*measured_size)->weight == 0 && !(*measured_size)->is_held_out;
    }
    EACH(slot, timings->sizes) {
        const MeasuredSize *measured_size = *slot;
        double *row = arena_new(arena, losses->candidates, sizeof *row);
        if (measured_size->is_held_out || isnan(measured_size->best))
            continue;
        timings_losses_at(timings, measured_size, row);
        double weight = 1 + (listed_time > 0 ? LISTED_WEIGHT * others * measured_size->weight *
                                                   measured_size->ms / listed_time
                                             : 0);
        *LIST_ADD(arena, &losses->rows) =
            (Observation){measured_size->point, weight, row, measured_size->scores,
                          timings_allowed_loss(timings, measured_size)};
    }
}
