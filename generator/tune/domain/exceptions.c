#include "tune/domain/exceptions.h"

#include <math.h>

enum { MOST_LISTED = 16 }; /* each makes every call's choice a little slower */

Positions exceptions_needed_baselines(const Timings *timings, Positions members, Arena *arena) {
    double losses[DOMAIN_MAX_CANDIDATES];
    Positions all = {arena_new(arena, members.count + timings->sizes.count, sizeof(size_t))};
    EACH(member, members)
        all.items[all.count++] = *member;
    EACH(measured_size, timings->sizes) {
        double allowed = timings_allowed_loss(timings, *measured_size);
        timings_losses_at(timings, *measured_size, losses);
        if (allowed > 0 && losses[all.items[portfolio_best(all, losses)]] > allowed)
            all.items[all.count++] = (*measured_size)->baseline;
    }
    return (Positions){all.items + members.count, all.count - members.count};
}

static bool is_heavy(const Timings *timings, const MeasuredSize *measured_size) {
    size_t heavier = 0;
    EACH(other, timings->sizes)
        heavier += (*other)->weight * (*other)->ms > measured_size->weight * measured_size->ms;
    return measured_size->weight > 0 && heavier < MOST_LISTED;
}

void exceptions_add(const Timings *timings, Portfolio *portfolio, Arena *arena) {
    Positions members = portfolio->members;
    double losses[DOMAIN_MAX_CANDIDATES];
    EACH(slot, timings->sizes) {
        const MeasuredSize *own = *slot;
        timings_losses_at(timings, own, losses);
        Exception exception = {.variant = portfolio_best(members, losses)};
        size_t quickest = members.items[exception.variant];
        double chosen = losses[members.items[portfolio_choose(portfolio, own->point, losses)]];
        double allowed = timings_allowed_loss(timings, own);
        bool is_mended = (allowed > 0 && chosen > allowed) ||
                         (is_heavy(timings, own) && 1 + chosen > 1.01 * (1 + losses[quickest]));
        if (!is_mended || !isfinite(own->scores[quickest]) || losses[quickest] >= chosen)
            continue;
        for (size_t i = 0; i < timings->tuner->job->domain.count; i++)
            *LIST_ADD(arena, &exception.size) = own->point.at[i];
        *LIST_ADD(arena, &portfolio->rule.exceptions) = exception;
    }
}
