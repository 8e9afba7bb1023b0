#include "tune/domain/score.h"

#include "model/identity.h"

#include <math.h>

/* The configuration that the nearest searched size would give, among those that serve this one. */
static double nearest_loss(const Timings *timings, const MeasuredSize *measured_size,
                           const double *losses) {
    double nearest = INFINITY;
    double loss = 0;
    EACH(other, timings->sizes)
        EACH(config, timings->configs) {
            double own = losses[POSITION(config, timings->configs)];
            if ((*other)->is_searched && config_equal(config, &(*other)->winner) &&
                own < LOSS_UNSERVED &&
                point_distance(measured_size->point, (*other)->point) < nearest) {
                nearest = point_distance(measured_size->point, (*other)->point);
                loss = own;
            }
        }
    return loss;
}

/* 0 unless both were measured there. */
static double speedup_of(const Timings *timings, const MeasuredSize *measured_size, size_t config) {
    double baseline = timings_baseline_score(timings, measured_size);
    double own = measured_size->scores[config];
    return baseline > 0 && own > 0 && isfinite(own) ? baseline / own : 0;
}

/* An exception was made for the very size that it serves, so it may not count here. */
static void score_held_out(const Timings *timings, Portfolio portfolio, Dispatch *dispatch,
                           Arena *arena) {
    double losses[DOMAIN_MAX_CANDIDATES];
    double logarithms[4] = {0};
    double compared = 0;
    portfolio.rule.exceptions = (Exceptions){0};
    EACH(slot, timings->sizes) {
        const MeasuredSize *own = *slot;
        dispatch->fitted_sizes += !own->is_held_out && !isnan(own->best);
        if (!own->is_held_out || isnan(own->best))
            continue;
        timings_losses_at(timings, own, losses);
        size_t chosen = portfolio.members.items[portfolio_choose(&portfolio, own->point, losses)];
        size_t quickest = portfolio.members.items[portfolio_best(portfolio.members, losses)];
        double speedup = speedup_of(timings, own, chosen);
        dispatch->scored_sizes++;
        logarithms[0] -= log1p(losses[chosen]);
        logarithms[1] -= log1p(losses[quickest]);
        logarithms[2] -= log1p(nearest_loss(timings, own, losses));
        logarithms[3] += speedup > 0 ? log(speedup) : 0;
        compared += speedup > 0;
        if (1 / (1 + losses[chosen]) > dispatch->worst)
            continue;
        dispatch->worst = 1 / (1 + losses[chosen]);
        dispatch->worst_size = point_size(own->point, timings->tuner->job->size_names, arena);
    }
    double count = (double)GREATER(dispatch->scored_sizes, 1);
    dispatch->score = exp(logarithms[0] / count);
    dispatch->portfolio_score = exp(logarithms[1] / count);
    dispatch->nearest_score = exp(logarithms[2] / count);
    dispatch->speedup = compared > 0 ? exp(logarithms[3] / compared) : 0;
}

static void note_speedup(Dispatch *dispatch, SpeedupAt at, Arena *arena) {
    if (!dispatch->least || at.speedup < dispatch->least->speedup)
        dispatch->least = arena_copy(arena, &at, sizeof at);
    if (!dispatch->most || at.speedup > dispatch->most->speedup)
        dispatch->most = arena_copy(arena, &at, sizeof at);
}

void domain_score(const Timings *timings, const Portfolio *portfolio, Dispatch *dispatch, Run *run,
                  Arena *arena) {
    const Job *job = timings->tuner->job;
    double losses[DOMAIN_MAX_CANDIDATES];
    *dispatch = (Dispatch){identity_of_domain(job), portfolio->rule, .worst = 1};
    score_held_out(timings, *portfolio, dispatch, arena);
    EACH(slot, timings->sizes) {
        const MeasuredSize *own = *slot;
        if (isnan(own->best))
            continue;
        timings_losses_at(timings, own, losses);
        size_t variant = portfolio_choose(portfolio, own->point, losses);
        size_t config = portfolio->members.items[variant];
        SizeRecord record = {point_size(own->point, job->size_names, arena),
                             variant,
                             1 / (1 + losses[config]),
                             own->is_held_out,
                             own->is_searched,
                             speedup_of(timings, own, config)};
        if (losses[config] >= LOSS_UNSERVED)
            error_warn("no embedded variant serves %s, though another could; raise `variants`",
                       job_size_text(job, arena, record.size));
        if (record.speedup > 0)
            note_speedup(dispatch, (SpeedupAt){record.speedup, record.size}, arena);
        *LIST_ADD(arena, &run->records) = record;
    }
}
