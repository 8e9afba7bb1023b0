#include "tune/domain/specialized.h"

#include "compile/specialize/plan.h"
#include "tune/finals/finals.h"
#include "tune/specializer.h"

#include <math.h>
#include <stdlib.h>

#define HEAVY_SHARE 0.05 /* of the time that all the listed sizes take */
#define NOISE 0.02
enum { MOST_HEAVY_SIZES = 4 };

typedef LIST(const MeasuredSize *) Served;

typedef struct {
    Timings *timings;
    const Portfolio *portfolio;
    Selection *selection;
    Arena *arena;
    Candidates found;
    Positions owners; /* for each of those, the member that it stands in for */
} Members;

static Candidate **chain_of(const Members *self, size_t member) {
    return member ? &self->selection->reserves.items[member - 1] : self->selection->ranking.items;
}

static Size size_of(const Members *self, const MeasuredSize *measured) {
    return point_size(measured->point, self->timings->tuner->job->size_names, self->arena);
}

static size_t member_at(const Members *self, const MeasuredSize *measured) {
    double losses[DOMAIN_MAX_CANDIDATES];
    timings_losses_at(self->timings, measured, losses);
    return portfolio_choose(self->portfolio, measured->point, losses);
}

static int by_time(const void *left, const void *right) {
    double gap = (*(MeasuredSize *const *)left)->ms - (*(MeasuredSize *const *)right)->ms;
    return (gap > 0) - (gap < 0);
}

/* The measured sizes that go to a member, the quickest first. */
static Served served_by(const Members *self, size_t member) {
    Served served = {0};
    EACH(measured, self->timings->sizes)
        if (isfinite((*measured)->scores[self->portfolio->members.items[member]]) &&
            member_at(self, *measured) == member)
            *LIST_ADD(self->arena, &served) = *measured;
    if (served.count)
        qsort(served.items, served.count, sizeof(MeasuredSize *), by_time);
    return served;
}

/* Close it even if this fails. */
static bool open_at(const Members *self, const MeasuredSize *measured, Config *plain,
                    SizeTuner *size_tuner, Error *error) {
    return timings_run(self->timings, size_of(self, measured), (Configs){plain, 1}, size_tuner,
                       error);
}

/* It gained at one size, and must not lose at another that it would serve. */
static bool compare_at(const Members *self, const MeasuredSize *measured, Candidate *wide,
                       Error *error) {
    SCOPED(size_tuner_close) SizeTuner size_tuner = {0};
    SCOPED(candidate_set_free) CandidateSet set = {self->timings->tuner};
    Config plain = config_plain(wide->config);
    Size size = size_of(self, measured);
    const Candidate *own = candidate_new(&set, &wide->config, size, measured->ms, error);
    const Candidate *other = own ? candidate_new(&set, &plain, size, measured->ms, error) : NULL;
    if (!other ||
        !specialize_covers(&wide->variant.plan, &own->variant.plan, &set.tuner->hardware->facts))
        return other != NULL;
    if (!open_at(self, measured, &plain, &size_tuner, error) ||
        !rounds_run(&size_tuner, set.all, &wide->config, NULL, error))
        return false;
    if (!candidate_stands(own) ||
        (set.all.items[0] == other && own->ranked.time_ms > (1 + NOISE) * other->ranked.time_ms))
        wide->failure.status = STATUS_WRONG;
    return true;
}

static bool find_at(Members *self, const MeasuredSize *measured, size_t member, Aim aim,
                    Specialized *found, Error *error) {
    SCOPED(size_tuner_close) SizeTuner size_tuner = {0};
    aim.plain = (Configs){&(*chain_of(self, member))->config, 1};
    return open_at(self, measured, aim.plain.items, &size_tuner, error) &&
           specializer_find(&size_tuner, aim, &self->selection->candidates, found,
                            &self->selection->left_out, error);
}

static void keep(Members *self, Candidate *candidate, size_t member) {
    if (!candidate || !candidate_stands(candidate))
        return;
    *LIST_ADD(self->arena, &self->found) = candidate;
    *LIST_ADD(self->arena, &self->owners) = member;
}

/* It is found at one of the member's larger sizes, since the smallest time only the launch. */
static bool find_wide(Members *self, size_t member, Error *error) {
    Served served = served_by(self, member);
    size_t home = 3 * served.count / 4;
    const size_t others[] = {0, served.count / 3, served.count - 1};
    Specialized found = {0};
    if (served.count &&
        !find_at(self, served.items[home], member, (Aim){.wide = true}, &found, error))
        return false;
    for (size_t i = 0; found.wide && candidate_stands(found.wide) && i < COUNT_OF(others); i++)
        if (others[i] != home && !compare_at(self, served.items[others[i]], found.wide, error))
            return false;
    keep(self, found.wide, member);
    return true;
}

static bool is_heavy(const Timings *timings, const MeasuredSize *measured) {
    double own = measured->weight * measured->ms;
    double all = 0;
    size_t heavier = 0;
    EACH(other, timings->sizes) {
        all += (*other)->weight * (*other)->ms;
        heavier += (*other)->weight * (*other)->ms > own;
    }
    return own > 0 && own >= HEAVY_SHARE * all && heavier < MOST_HEAVY_SIZES;
}

static bool find_exact(Members *self, const MeasuredSize *measured, Error *error) {
    size_t member = member_at(self, measured);
    Aim aim = {.exact = true};
    Specialized found = {0};
    EACH(other, self->found)
        if (self->owners.items[POSITION(other, self->found)] == member &&
            !candidate_is_exact(*other))
            aim.known = (Configs){&(*other)->config, 1};
    if (isfinite(measured->scores[self->portfolio->members.items[member]]) &&
        !find_at(self, measured, member, aim, &found, error))
        return false;
    keep(self, found.exact, member);
    return true;
}

bool domain_specialize(Timings *timings, const Portfolio *portfolio, Selection *selection,
                       Error *error) {
    Members self = {timings, portfolio, selection, &selection->candidates.arena};
    for (size_t member = 0; member < portfolio->members.count; member++)
        if (!find_wide(&self, member, error))
            return false;
    EACH(measured, timings->sizes)
        if (is_heavy(timings, *measured) && !find_exact(&self, *measured, error))
            return false;
    if (!specializer_check(timings->options.gate, self.found, &selection->candidates, error))
        return false;
    EACH(candidate, self.found)
        specializer_prefer(chain_of(&self, self.owners.items[POSITION(candidate, self.found)]),
                           *candidate);
    return true;
}
