/* `layouts`: padded strides, and each optional buffer left out. */
#include "tune/checks/checks.h"

enum { MOST_COMBINED = 3 }; /* optional buffers that are left out in every combination */

/* Strides that are multiples of so many bytes, the easiest first. */
static const int64_t paddings[] = {256, 16, 1};

/* A kernel may choose between vectors and elements by its size, so several sizes are tried. */
static bool group_by_size(const GateRun *run, Candidates candidates, SizeGroups *groups,
                          Error *error) {
    EACH(member, candidates) {
        Candidate *candidate = *member;
        size_groups_add(groups, candidate->small, candidate, run->arena);
        if (!candidate->is_pinned && !small_add_ragged(run, candidate, groups, error))
            return false;
    }
    return true;
}

/* One that passed at some size, and failed at none, may serve such strides. One that failed with
 * the easiest is wrong. Any other counts on some alignment, and leaves the list. */
static bool try_padding(GateRun *run, int64_t padding, Candidates *candidates, Error *error) {
    SizeGroups groups = {0};
    Candidates passed = {0};
    Candidates failed = {0};
    Candidates left = {0};
    Case test = {
        .label =
            padding > 1
                ? arena_format(run->arena, "with strides padded to multiples of %ld bytes", padding)
                : "with odd strides",
        .padding = padding};
    if (!group_by_size(run, *candidates, &groups, error))
        return false;
    EACH(at_size, groups) {
        Candidates group = {0};
        EACH(candidate, at_size->group)
            if (!candidates_have(failed, *candidate))
                *LIST_ADD(run->arena, &group) = *candidate;
        test.size = at_size->size;
        if (!case_try(run, &test, group, error))
            return false;
        EACH(member, group) {
            Candidate *candidate = *member;
            CaseVerdict verdict = candidate->latest->verdict;
            if (verdict != CASE_UNDECIDED)
                *LIST_ADD(run->arena, verdict == CASE_PASSED ? &passed : &failed) = candidate;
            if (verdict == CASE_FAILED && !candidate->ranked.stride_bytes)
                gate_reject(run, candidate, &test, &candidate->latest->result);
        }
    }
    EACH(candidate, *candidates) {
        if (candidates_have(failed, *candidate))
            continue;
        *LIST_ADD(run->arena, &left) = *candidate;
        if (candidates_have(passed, *candidate))
            (*candidate)->ranked.stride_bytes = padding;
    }
    *candidates = left;
    return true;
}

static void leave_out(const void *how, Argument *argument, size_t position) {
    if (!(*(const uint64_t *)how >> position & 1))
        return;
    argument->absent = true;
    argument->count = (Expression){0};
    argument->shape = (Shape){0};
    argument->strided = (Positions){0};
}

/* A reference that cannot do without them is a mistake in the script. */
static bool try_without(GateRun *run, uint64_t absent, Error *error) {
    Strings names = {0};
    EACH(argument, run->arguments)
        if (absent >> POSITION(argument, run->arguments) & 1)
            strings_add(&names, run->arena, arena_format(run->arena, "'%s'", argument->name));
    Case test = {.label =
                     arena_format(run->arena, "without %s", text_join(run->arena, names, " and ")),
                 leave_out,
                 &absent,
                 .is_promised = true};
    return case_require_small(run, test, &(bool){true}, error) ||
           fail_within(error, "%s, which may be null or None: ", test.label);
}

static bool try_absences(GateRun *run, Error *error) {
    uint64_t all = 0;
    EACH(argument, run->arguments)
        all |= (uint64_t)argument->optional << POSITION(argument, run->arguments);
    if (all && run->reference.expected.count)
        gate_skip(run, "gs.expect gives the outputs only with every optional buffer present");
    if (!all || run->reference.expected.count)
        return true;
    if (__builtin_popcountll(all) <= MOST_COMBINED) {
        for (uint64_t some = all; some; some = (some - 1) & all)
            if (!try_without(run, some, error))
                return false;
        return true;
    }
    for (uint64_t rest = all; rest; rest &= rest - 1)
        if (!try_without(run, rest & -rest, error))
            return false;
    return try_without(run, all, error);
}

static bool run_check(GateRun *run, Error *error) {
    Candidates candidates = candidates_standing(run->all, run->arena);
    for (size_t i = 0; run->job->stride_count && i < COUNT_OF(paddings); i++)
        if (!try_padding(run, paddings[i], &candidates, error))
            return false;
    return try_absences(run, error);
}

const GateCheck check_layouts = {run_check};
