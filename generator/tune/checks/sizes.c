/* `sizes`: the other sizes that a variant would serve. Small awkward ones and the listed ones come
 * first, and then ever larger ones. The largest that passes is the most that it will serve. */
#include "tune/checks/checks.h"

#include <stdlib.h>

/* Each listed size has a winner of its own, so trying all on all would only grow as a square. */
enum { NEAREST_LISTED = 16 };

typedef struct {
    GateRun *run;
    SizeGroups promised; /* the script's own `check_sizes` */
    SizeGroups others;
} SizePlan;

static int by_distance(const void *left, const void *right, void *home) {
    double gap = size_distance(*(Size *)home, *(const Size *)left) -
                 size_distance(*(Size *)home, *(const Size *)right);
    return (gap > 0) - (gap < 0);
}

static Sizes nearest_listed(const GateRun *run, Size home) {
    Sizes sizes = run->job->sizes;
    sizes.items = arena_copy(run->arena, sizes.items, sizes.count * sizeof(Size));
    qsort_r(sizes.items, sizes.count, sizeof(Size), by_distance, &home);
    sizes.count = LESSER(sizes.count, NEAREST_LISTED);
    return sizes;
}

static bool add_served(SizePlan *self, Candidate *candidate, Sizes sizes, Error *error) {
    const GateRun *run = self->run;
    Sizes served = {0};
    if (!job_served(run->job, &candidate->config, tuner_place(run->tuner, candidate->home), sizes,
                    &served, run->arena, error))
        return false;
    EACH(size, served)
        size_groups_add(&self->others, *size, candidate, run->arena);
    return true;
}

/* The library never launches a call that has nothing to write. */
static bool writes_anything(const GateRun *run, const Candidate *candidate, Size size) {
    SCOPED(variant_free) Variant variant = {0};
    return case_plan(run, &(Case){size}, candidate, &variant) && plan_writes(&variant.plan);
}

static bool add_candidate(SizePlan *self, Candidate *candidate, Error *error) {
    const GateRun *run = self->run;
    const Job *job = run->job;
    Place home = tuner_place(run->tuner, candidate->home);
    Size *fault = gate_fault_of(run->gate, &candidate->config);
    Sizes stated = {0};
    Sizes awkward = {0};
    if ((job->states_check_sizes &&
         !job_sizes(job, SIZES_TO_CHECK, &candidate->config, home, &stated, run->arena, error)) ||
        !job_sizes(job, SIZES_AWKWARD, &candidate->config, home, &awkward, run->arena, error) ||
        !add_served(self, candidate, (Sizes){fault, fault != NULL}, error))
        return false;
    EACH(size, stated)
        size_groups_add(&self->promised, *size, candidate, run->arena);
    EACH(size, awkward)
        if ((size == awkward.items || size_is_small(run, candidate, *size)) &&
            writes_anything(run, candidate, *size))
            size_groups_add(&self->others, *size, candidate, run->arena);
    return job->domain.count || add_served(self, candidate, nearest_listed(run, home.size), error);
}

static bool has_zero(Size size) {
    EACH(extent, size)
        if (extent->value == 0)
            return true;
    return false;
}

/* Failing at 0, or running out of time above its home, only keeps a size out of the range. */
static void note_failure(GateRun *run, Candidate *candidate, const Case *test) {
    const Result *result = &candidate->latest->result;
    bool is_slow = result->status == STATUS_TIMEOUT && !size_is_within(test->size, candidate->home);
    if (!test->is_promised && (has_zero(test->size) || is_slow))
        return;
    gate_note_fault(run->gate, &candidate->config, test->size);
    if (result->miss && result->miss->close && !run->job->domain.count)
        gate_pin(run, candidate, test);
    else
        gate_reject(run, candidate, test, result);
}

static bool try_size(GateRun *run, Size size, Candidates group, bool is_promised, Error *error) {
    Case test = {size, .is_promised = is_promised};
    group = candidates_standing(group, run->arena);
    if (!case_try(run, &test, group, error))
        return false;
    EACH(candidate, group)
        if ((*candidate)->latest->verdict == CASE_FAILED)
            note_failure(run, *candidate, &test);
    return true;
}

/* The rule may give any of a domain's listed sizes to any member. */
static bool try_listed_in_domain(GateRun *run, Error *error) {
    const Job *job = run->job;
    for (size_t i = 0; i < job->weights.count; i++) {
        SCOPED_ARENA(arena);
        Candidates group = {0};
        EACH(candidate, run->all)
            if (!candidate_is_exact(*candidate) &&
                job_serves(job, &(*candidate)->config, tuner_place(run->tuner, (*candidate)->home),
                           job->sizes.items[i]))
                *LIST_ADD(&arena, &group) = *candidate;
        if (!try_size(run, job->sizes.items[i], group, true, error))
            return false;
    }
    return true;
}

static bool run_check(GateRun *run, Error *error) {
    SizePlan self = {run};
    Candidates standing = candidates_standing(run->all, run->arena);
    if (!run->job->accepts)
        return true;
    EACH(candidate, standing)
        if (!candidate_is_exact(*candidate) && !add_candidate(&self, *candidate, error))
            return false;
    EACH(at_size, self.promised)
        if (!try_size(run, at_size->size, at_size->group, true, error))
            return false;
    EACH(at_size, self.others)
        if (!try_size(run, at_size->size, at_size->group, false, error))
            return false;
    return try_listed_in_domain(run, error) && try_larger_sizes(run, error);
}

const GateCheck check_sizes = {run_check};
