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

Station station_at(Point point, double weight) {
    Station station = {point, weight, .best = NAN};
    for (size_t i = 0; i < SURVEY_MAX_CANDIDATES; i++)
        station.scores[i] = NAN;
    return station;
}

Station *survey_add(Survey *survey, Point point, double weight) {
    EACH(station, survey->stations)
        if (memcmp(&(*station)->point, &point, sizeof point) == 0)
            return NULL;
    Station station = station_at(point, weight);
    return *LIST_ADD(&survey->arena, &survey->stations) =
               arena_copy(&survey->arena, &station, sizeof station);
}

static void crown_next(const Survey *survey, Station *station) {
    station->best = NAN;
    EACH(contender, survey->contenders) {
        size_t i = POSITION(contender, survey->contenders);
        if (contender->is_dropped || !isfinite(station->scores[i]) ||
            station->scores[i] >= station->best)
            continue;
        station->best = station->scores[i];
        station->ms = station->times[i];
        station->winner = contender->config;
    }
}

void survey_drop(Survey *survey, size_t contender, const char *reason) {
    Contender *dropped = &survey->contenders.items[contender];
    survey->last_failure = arena_format(
        &survey->arena, "%s is dropped, because %s",
        config_text(&survey->arena, &survey->rig->job->parameters, &dropped->config), reason);
    dropped->is_dropped = true;
    EACH(station, survey->stations)
        if (config_equal(&(*station)->winner, &dropped->config))
            crown_next(survey, *station);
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
    EACH(station, survey->stations) {
        size_t standing = 0;
        EACH(config, (*station)->ranking) {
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
static void record(Survey *survey, Station *station, const Study *study) {
    const Trial *best = study->search.best;
    const char *where =
        arena_format(&survey->arena, "at %s",
                     job_size_text(survey->rig->job, &survey->arena, study->place.size));
    survey->measured += study->measured;
    survey->reused += study->reused;
    station->reference_ms =
        study->measured ? rig_first_device(survey->rig)->reference_ms : station->reference_ms;
    if (best && !(best->result.score >= station->best)) {
        station->best = best->result.score;
        station->ms = best->result.time_ms;
        station->winner = best->config;
    }
    EACH(contender, survey->contenders) {
        const Trial *trial = search_find(&study->search, &contender->config);
        size_t i = POSITION(contender, survey->contenders);
        if (!trial || !trial->finished)
            continue;
        station->scores[i] = trial->result.status == STATUS_OK ? trial->result.score : INFINITY;
        station->times[i] = trial->result.time_ms;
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
                         config_text(&survey->arena, &survey->rig->job->parameters,
                                     &study->search.trials[i]->config),
                         study->search.trials[i]->result.message);
}

static bool serves(const Survey *survey, const Config *config, Size size, bool *served,
                   Error *error) {
    SCOPED_ARENA(arena);
    const Job *job = survey->rig->job;
    Sizes answer = {0};
    bool asked = job->ask->served(job, config, (Place){size, &survey->rig->hardware->facts},
                                  (Sizes){&size, 1}, &answer, &arena, error);
    *served = answer.count > 0;
    return asked;
}

/* Where `accepts` or the constraints leave nothing, there is nothing to measure. */
bool survey_search(Survey *survey, Station *station, Budget budget, Error *error) {
    SCOPED(study_close) Study study = {0};
    StudyOptions options = survey->options;
    options.budget = budget;
    options.seed += survey->stations.count;
    EACH(other, survey->stations)
        if ((*other)->is_searched && !isnan((*other)->best))
            *LIST_ADD(&survey->arena, &options.hints) = (*other)->winner;
    if (!study_search(&study, survey->rig,
                      point_size(station->point, survey->rig->job->size_names, &survey->arena),
                      &options, error))
        return error->kind == ERROR_CHECK && !study.search.space;
    station->is_searched = true;
    if (study.baseline && !contender_for(survey, study.baseline))
        LIST_ADD(&survey->arena, &survey->contenders)->config = *study.baseline;
    station->ranking = ranking_of(&study.search, &survey->arena);
    survey_refill(survey);
    record(survey, station, &study);
    return true;
}

static double measured_loss(const Station *station, size_t contender) {
    double loss = (station->scores[contender] - station->best) / fmax(fabs(station->best), 1e-300);
    return isinf(loss) ? LOSS_UNSERVED : fmin(loss, WORST_COUNTED);
}

/* The least and the mean of its losses at the nearest stations where it ran; the least is 0 if they
 * are too few. */
static double loss_nearby(const Survey *survey, const Station *station, size_t contender,
                          double *mean) {
    double least = INFINITY;
    double sum = 0;
    double after = 0;
    size_t found = 0;
    for (; found < NEIGHBOURS; found++) {
        const Station *next = NULL;
        double nearest = INFINITY;
        EACH(other, survey->stations) {
            double distance = isfinite((*other)->scores[contender]) && !(*other)->is_held_out
                                  ? point_distance(station->point, (*other)->point)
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

bool survey_measure(Survey *survey, Station *station, Positions required, Error *error) {
    SCOPED(study_close) Study study = {0};
    SCOPED_ARENA(arena);
    StudyOptions options = survey->options;
    Size size = point_size(station->point, survey->rig->job->size_names, &arena);
    EACH(contender, survey->contenders) {
        size_t i = POSITION(contender, survey->contenders);
        bool is_wanted = loss_nearby(survey, station, i, &(double){0}) < HOPELESS_LOSS;
        bool served = false;
        EACH(member, required)
            is_wanted |= *member == i;
        if (contender->is_dropped || !isnan(station->scores[i]))
            continue;
        if (!serves(survey, &contender->config, size, &served, error))
            return false;
        station->scores[i] = served ? NAN : INFINITY;
        if (served && (is_wanted || !options.hints.count))
            *LIST_ADD(&arena, &options.hints) = contender->config;
    }
    options.only_hints = true;
    options.budget = (Budget){0};
    options.strategy = strategy_named("exhaustive");
    if (options.hints.count && !study_search(&study, survey->rig, size, &options, error))
        return false;
    if (options.hints.count)
        record(survey, station, &study);
    return true;
}

bool survey_losses_at(const Survey *survey, const Station *station, double *losses, Arena *arena,
                      Error *error) {
    Size size = point_size(station->point, survey->rig->job->size_names, arena);
    EACH(contender, survey->contenders) {
        size_t i = POSITION(contender, survey->contenders);
        bool served = !contender->is_dropped;
        if (served && isnan(station->scores[i]) &&
            !serves(survey, &contender->config, size, &served, error))
            return false;
        if (served && isnan(station->scores[i]))
            loss_nearby(survey, station, i, &losses[i]);
        else
            losses[i] = served && !isnan(station->best) ? measured_loss(station, i) : LOSS_UNSERVED;
    }
    return true;
}

/* A listed size counts by its weight and its time, so that what is made least is the time lost. */
bool survey_losses(const Survey *survey, Losses *losses, Arena *arena, Error *error) {
    double listed_time = 0;
    double others = 0;
    *losses = (Losses){.dimensions = survey->rig->job->size_names.count,
                       .candidates = survey->contenders.count};
    EACH(station, survey->stations) {
        listed_time += (*station)->weight * (*station)->ms;
        others += (*station)->weight == 0 && !(*station)->is_held_out;
    }
    EACH(slot, survey->stations) {
        const Station *station = *slot;
        double *row = arena_new(arena, losses->candidates, sizeof *row);
        if (station->is_held_out || isnan(station->best))
            continue;
        if (!survey_losses_at(survey, station, row, arena, error))
            return false;
        double weight = 1 + (listed_time > 0 ? LISTED_WEIGHT * others * station->weight *
                                                   station->ms / listed_time
                                             : 0);
        *LIST_ADD(arena, &losses->rows) = (Observation){station->point, weight, row};
    }
    return true;
}
