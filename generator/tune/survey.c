#include "tune/survey.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#define HOPELESS_LOSS 0.5
#define WORST_COUNTED 8.0
#define LISTED_WEIGHT 2.0 /* of all the listed sizes together, against all the others */

enum { CONTENDERS_FROM_A_SEARCH = 3, NEIGHBOURS = 4 };

double point_distance(Point left, Point right) {
    double distance = 0;
    for (size_t i = 0; i < GS_MAX_SIZES; i++)
        distance += fabs(log((double)GREATER(left.at[i], 1) / (double)GREATER(right.at[i], 1)));
    return distance;
}

MeasuredSize measured_size_at(Point point, double weight) {
    MeasuredSize measured_size = {point, weight, .best = NAN};
    for (size_t i = 0; i < SURVEY_MAX_CANDIDATES; i++)
        measured_size.scores[i] = NAN;
    return measured_size;
}

MeasuredSize *survey_add(Survey *survey, Point point, double weight) {
    EACH(measured_size, survey->sizes)
        if (memcmp(&(*measured_size)->point, &point, sizeof point) == 0)
            return NULL;
    MeasuredSize measured_size = measured_size_at(point, weight);
    return *LIST_ADD(&survey->arena, &survey->sizes) =
               arena_copy(&survey->arena, &measured_size, sizeof measured_size);
}

static void crown_next(const Survey *survey, MeasuredSize *measured_size) {
    measured_size->best = NAN;
    EACH(contender, survey->contenders) {
        size_t i = POSITION(contender, survey->contenders);
        if (contender->is_dropped || !isfinite(measured_size->scores[i]) ||
            measured_size->scores[i] >= measured_size->best)
            continue;
        measured_size->best = measured_size->scores[i];
        measured_size->ms = measured_size->times[i];
        measured_size->winner = contender->config;
    }
}

void survey_drop(Survey *survey, size_t contender, const char *reason) {
    Contender *dropped = &survey->contenders.items[contender];
    survey->last_failure = arena_format(
        &survey->arena, "%s is dropped, because %s",
        config_text(&survey->arena, &survey->scheduler->job->parameters, &dropped->config), reason);
    dropped->is_dropped = true;
    EACH(measured_size, survey->sizes)
        if (config_equal(&(*measured_size)->winner, &dropped->config))
            crown_next(survey, *measured_size);
}

static const Contender *contender_for(const Survey *survey, const Config *config) {
    EACH(contender, survey->contenders)
        if (config_equal(&contender->config, config))
            return contender;
    return NULL;
}

static int by_score(const void *left, const void *right) {
    double a = (*(const Trial *const *)left)->result.score;
    double b = (*(const Trial *const *)right)->result.score;
    return (a > b) - (a < b);
}

/* Twins have the very same score, and one stands for all. */
static Configs ranking_of(const Search *search, Arena *arena) {
    SCOPED_ARENA(scratch);
    const Trial **trials =
        arena_copy(&scratch, search->trials, search->count * sizeof(const Trial *));
    const Trial *last = NULL;
    Configs ranking = {0};
    qsort(trials, search->count, sizeof(const Trial *), by_score);
    for (const Trial **trial = trials; trial < trials + search->count; trial++) {
        if (!(*trial)->finished || (*trial)->result.status != STATUS_OK ||
            (last && last->result.score == (*trial)->result.score &&
             last->result.time_ms == (*trial)->result.time_ms))
            continue;
        last = *trial;
        *LIST_ADD(arena, &ranking) = last->config;
    }
    return ranking;
}

void survey_refill(Survey *survey) {
    EACH(measured_size, survey->sizes) {
        size_t standing = 0;
        EACH(config, (*measured_size)->ranking) {
            const Contender *known = contender_for(survey, config);
            if (standing == CONTENDERS_FROM_A_SEARCH ||
                survey->contenders.count + 1 >= SURVEY_MAX_CANDIDATES)
                break;
            if (!known)
                LIST_ADD(&survey->arena, &survey->contenders)->config = *config;
            standing += !known || !known->is_dropped;
        }
    }
}

/* A contender that is wrong at a size which it accepts cannot be trusted at any. */
static void record(Survey *survey, MeasuredSize *measured_size, const Study *study) {
    const Trial *best = study->search.best;
    const char *where =
        arena_format(&survey->arena, "at %s",
                     job_size_text(survey->scheduler->job, &survey->arena, study->place.size));
    survey->measured += study->measured;
    survey->reused += study->reused;
    measured_size->reference_ms = study->measured
                                      ? scheduler_first_device(survey->scheduler)->reference_ms
                                      : measured_size->reference_ms;
    if (best && !(best->result.score >= measured_size->best)) {
        measured_size->best = best->result.score;
        measured_size->ms = best->result.time_ms;
        measured_size->winner = best->config;
    }
    EACH(contender, survey->contenders) {
        const Trial *trial = search_find(&study->search, &contender->config);
        size_t i = POSITION(contender, survey->contenders);
        if (!trial || !trial->finished)
            continue;
        measured_size->scores[i] =
            trial->result.status == STATUS_OK ? trial->result.score : INFINITY;
        measured_size->times[i] = trial->result.time_ms;
        if (trial->result.status == STATUS_OK || trial->result.status == STATUS_LAUNCH_ERROR ||
            contender->is_dropped)
            continue;
        survey_drop(survey, i,
                    arena_format(&survey->arena, "it failed %s (%s): %s", where,
                                 status_name(trial->result.status), trial->result.message));
        error_warn("%.*s", (int)strcspn(survey->last_failure, "\n"), survey->last_failure);
    }
    for (size_t i = 0; !best && !survey->last_failure && i < study->search.count; i++)
        survey->last_failure =
            arena_format(&survey->arena, "%s, with %s: %s", where,
                         config_text(&survey->arena, &survey->scheduler->job->parameters,
                                     &study->search.trials[i]->config),
                         study->search.trials[i]->result.message);
}

static bool serves(const Survey *survey, const Config *config, Size size, bool *served,
                   Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = survey->scheduler->job;
    Sizes answer = {0};
    bool asked = job->ask->served(job, config, (Place){size, &survey->scheduler->hardware->facts},
                                  (Sizes){&size, 1}, &answer, &arena, error);
    *served = answer.count > 0;
    return asked;
}

/* Where `accepts` or the constraints leave nothing, there is nothing to measure. */
bool survey_search(Survey *survey, MeasuredSize *measured_size, Budget budget, Error *error) {
    SCOPED(study_close) Study study = {0};
    StudyOptions options = survey->options;
    options.budget = budget;
    options.seed += survey->sizes.count;
    EACH(other, survey->sizes)
        if ((*other)->is_searched && !isnan((*other)->best))
            *LIST_ADD(&survey->arena, &options.hints) = (*other)->winner;
    if (!study_search(
            &study, survey->scheduler,
            point_size(measured_size->point, survey->scheduler->job->size_names, &survey->arena),
            &options, error))
        return error->kind == ERROR_CHECK && !study.search.space;
    measured_size->is_searched = true;
    if (study.baseline && !contender_for(survey, study.baseline))
        LIST_ADD(&survey->arena, &survey->contenders)->config = *study.baseline;
    measured_size->ranking = ranking_of(&study.search, &survey->arena);
    survey_refill(survey);
    record(survey, measured_size, &study);
    return true;
}

static double measured_loss(const MeasuredSize *measured_size, size_t contender) {
    double loss = (measured_size->scores[contender] - measured_size->best) /
                  fmax(fabs(measured_size->best), 1e-300);
    return isinf(loss) ? LOSS_UNSERVED : fmin(loss, WORST_COUNTED);
}

/* The least and the mean of its losses at the nearest measured sizes where it ran; the least is 0
 * if they are too few. */
static double loss_nearby(const Survey *survey, const MeasuredSize *measured_size, size_t contender,
                          double *mean) {
    double least = INFINITY;
    double sum = 0;
    double after = 0;
    size_t found = 0;
    for (; found < NEIGHBOURS; found++) {
        const MeasuredSize *next = NULL;
        double nearest = INFINITY;
        EACH(other, survey->sizes) {
            double distance = isfinite((*other)->scores[contender]) && !(*other)->is_held_out
                                  ? point_distance(measured_size->point, (*other)->point)
                                  : INFINITY;
            next = distance > after && distance < nearest ? *other : next;
            nearest = next == *other ? distance : nearest;
        }
        if (!next)
            break;
        least = fmin(least, measured_loss(next, contender));
        sum += measured_loss(next, contender);
        after = nearest;
    }
    *mean = found ? sum / (double)found : WORST_COUNTED;
    return found == NEIGHBOURS ? least : 0;
}

bool survey_measure(Survey *survey, MeasuredSize *measured_size, Positions required, Error *error) {
    SCOPED(study_close) Study study = {0};
    SCOPED_ARENA(arena);
    StudyOptions options = survey->options;
    Size size = point_size(measured_size->point, survey->scheduler->job->size_names, &arena);
    EACH(contender, survey->contenders) {
        size_t i = POSITION(contender, survey->contenders);
        bool is_wanted = loss_nearby(survey, measured_size, i, &(double){0}) < HOPELESS_LOSS;
        bool served = false;
        EACH(member, required)
            is_wanted |= *member == i;
        if (contender->is_dropped || !isnan(measured_size->scores[i]))
            continue;
        if (!serves(survey, &contender->config, size, &served, error))
            return false;
        measured_size->scores[i] = served ? NAN : INFINITY;
        if (served && (is_wanted || !options.hints.count))
            *LIST_ADD(&arena, &options.hints) = contender->config;
    }
    options.only_hints = true;
    options.budget = (Budget){0};
    options.strategy = strategy_named("exhaustive");
    if (options.hints.count && !study_search(&study, survey->scheduler, size, &options, error))
        return false;
    if (options.hints.count)
        record(survey, measured_size, &study);
    return true;
}

bool survey_losses_at(const Survey *survey, const MeasuredSize *measured_size, double *losses,
                      Arena *arena, Error *error) {
    Size size = point_size(measured_size->point, survey->scheduler->job->size_names, arena);
    EACH(contender, survey->contenders) {
        size_t i = POSITION(contender, survey->contenders);
        bool served = !contender->is_dropped;
        if (served && isnan(measured_size->scores[i]) &&
            !serves(survey, &contender->config, size, &served, error))
            return false;
        if (served && isnan(measured_size->scores[i]))
            loss_nearby(survey, measured_size, i, &losses[i]);
        else
            losses[i] = served && !isnan(measured_size->best) ? measured_loss(measured_size, i)
                                                              : LOSS_UNSERVED;
    }
    return true;
}

/* A listed size counts by its weight and its time, so that what is made least is the time lost. */
bool survey_losses(const Survey *survey, Losses *losses, Arena *arena, Error *error) {
    double listed_time = 0;
    double others = 0;
    *losses = (Losses){.dimensions = survey->scheduler->job->size_names.count,
                       .candidates = survey->contenders.count};
    EACH(measured_size, survey->sizes) {
        listed_time += (*measured_size)->weight * (*measured_size)->ms;
        others += (*measured_size)->weight == 0 && !(*measured_size)->is_held_out;
    }
    EACH(slot, survey->sizes) {
        const MeasuredSize *measured_size = *slot;
        double *row = arena_new(arena, losses->candidates, sizeof *row);
        if (measured_size->is_held_out || isnan(measured_size->best))
            continue;
        if (!survey_losses_at(survey, measured_size, row, arena, error))
            return false;
        double weight = 1 + (listed_time > 0 ? LISTED_WEIGHT * others * measured_size->weight *
                                                   measured_size->ms / listed_time
                                             : 0);
        *LIST_ADD(arena, &losses->rows) = (Observation){measured_size->point, weight, row};
    }
    return true;
}
