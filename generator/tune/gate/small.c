/* Finds a size that is like the tuned one, and cheap enough to try many cases at. */
#include "tune/gate/case.h"

#define TINY_BYTES 0x1p17 /* always cheap, whatever a launch's fixed cost suggests */
#define AWKWARD_BYTES 0x1p23
#define AWKWARD_S 0.05

enum { LEAST_EXTENT = 128, KEPT_REMAINDER = 1024 };

/* The remainder is kept, so that the same path runs: the one for whole vectors, or the tail. */
static int64_t halved(int64_t value) {
    if (value >= 4 * (int64_t)KEPT_REMAINDER)
        return value / KEPT_REMAINDER / 2 * KEPT_REMAINDER + value % KEPT_REMAINDER;
    return value / 2 | value % 2;
}

static Size with_halved(Size size, size_t axis, Arena *arena) {
    schema_own(&as_size, &size, arena);
    size.items[axis].value = halved(size.items[axis].value);
    return size;
}

/* Without `accepts` the size is not served, and `where` is all that says if it makes sense. */
static bool is_allowed(const GateRun *run, const Candidate *candidate, Size size) {
    bool holds = true;
    if (run->job->accepts)
        return job_serves(run->job, &candidate->config, tuner_place(run->tuner, candidate->home),
                          size);
    return job_allows(run->job, &candidate->config, tuner_place(run->tuner, size), &holds,
                      &(Error){0}) &&
           holds;
}

/* The bytes for each block, which are kept as high as can be, since a block's loops then still run
 * several times. It is 0 for a size that will not do, and least for one that has a single block. */
static double merit_of(const GateRun *run, const Candidate *candidate, Size size, double bytes) {
    SCOPED(variant_free) Variant variant = {0};
    Result shape = {0};
    if (!is_allowed(run, candidate, size) || !case_plan(run, &(Case){size}, candidate, &variant) ||
        1 + plan_bytes(&variant.plan) >= bytes)
        return 0;
    plan_note_shape(&variant.plan, &shape);
    return shape.blocks > 1 ? 1 + plan_bytes(&variant.plan) / shape.blocks : 1;
}

static Size shrink(const GateRun *run, const Candidate *candidate, double bytes, double seconds) {
    Size size = candidate->small;
    while (!size_is_affordable(run->tuner, &candidate->config, run->known_cost, size, bytes,
                               seconds)) {
        double present = size_bytes(run->tuner, &candidate->config, size);
        double most = 0;
        Size best = size;
        for (size_t axis = 0; axis < size.count; axis++) {
            Size half = with_halved(size, axis, run->arena);
            double merit =
                half.items[axis].value < LEAST_EXTENT ? 0 : merit_of(run, candidate, half, present);
            best = merit > most ? half : best;
            most = GREATER(most, merit);
        }
        if (most == 0)
            break;
        size = best;
    }
    return size;
}

static bool has_stored_data(const GateRun *run) {
    EACH(argument, run->arguments)
        if (argument->fill.kind == GS_FILL_DATA && argument->kind != GS_CONSTANT)
            return true;
    return run->reference.expected.count > 0;
}

/* The first goes alone, since a size that the kernel cannot take may hang or crash every one. */
static bool try_smaller(GateRun *run, Candidates group, Size size, Candidates *passed,
                        Error *error) {
    Case test = {size};
    Candidates allowed = {0};
    EACH(candidate, group)
        if (is_allowed(run, *candidate, size))
            *LIST_ADD(run->arena, &allowed) = *candidate;
    if (!case_try(run, &test, (Candidates){group.items, 1}, error))
        return false;
    if (group.items[0]->latest->verdict != CASE_PASSED && !run->job->accepts)
        return true;
    if (!case_try(run, &test, allowed, error))
        return false;
    EACH(member, allowed) {
        Candidate *candidate = *member;
        if (candidate->latest->verdict == CASE_PASSED && !candidate->latest->is_vacuous)
            *LIST_ADD(run->arena, passed) = candidate;
        if (candidate->latest->verdict == CASE_FAILED)
            gate_note_fault(run->gate, &candidate->config, size);
    }
    return true;
}

bool small_find(GateRun *run, double bytes, double seconds, SizeGroups *found, Error *error) {
    SizeGroups groups = {0};
    Candidates standing = candidates_standing(run->all, run->arena);
    bool may_move = !run->gate->only.count && !has_stored_data(run);
    EACH(candidate, standing)
        size_groups_add(&groups, (*candidate)->small, *candidate, run->arena);
    EACH(group, groups) {
        Size size = may_move ? shrink(run, group->group.items[0], bytes, seconds) : group->size;
        Candidates moved = {0};
        if (!size_equal(size, group->size) && !try_smaller(run, group->group, size, &moved, error))
            return false;
        EACH(candidate, group->group)
            size_groups_add(found,
                            candidates_find(moved, &(*candidate)->config) ? size : group->size,
                            *candidate, run->arena);
    }
    return true;
}

bool size_is_small(const GateRun *run, const Candidate *candidate, Size size) {
    double bytes = size_bytes(run->tuner, &candidate->config, size);
    return bytes > 0 && (bytes <= TINY_BYTES ||
                         size_is_affordable(run->tuner, &candidate->config, run->known_cost, size,
                                            AWKWARD_BYTES, AWKWARD_S));
}

bool small_add_ragged(const GateRun *run, Candidate *candidate, SizeGroups *groups, Error *error) {
    Sizes sizes = {0};
    if (!run->job->accepts || run->gate->only.count)
        return true;
    if (!job_sizes(run->job, SIZES_RAGGED, &candidate->config,
                   tuner_place(run->tuner, candidate->home), &sizes, run->arena, error))
        return false;
    EACH(size, sizes)
        if (size_is_small(run, candidate, *size))
            size_groups_add(groups, *size, candidate, run->arena);
    return true;
}
