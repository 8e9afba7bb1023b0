/* `layouts`: strides that are not dense, and each optional buffer left out. */
#include "tune/checks/checks.h"

enum { MOST_COMBINED = 3 }; /* optional buffers that are left out in every combination */

/* Strides that are multiples of so many bytes, the easiest first. */
static const int64_t alignments[] = {256, 16, 1};

/* A candidate that passed at one size and failed at another is in both. */
typedef struct {
    Candidates passed;
    Candidates failed;
} Outcome;

static bool has_held(const Outcome *outcome, const Candidate *candidate) {
    return candidates_have(outcome->passed, candidate) &&
           !candidates_have(outcome->failed, candidate);
}

static const char *label_of(Spacing spacing, Arena *arena) {
    if (spacing.kind == SPACING_ZERO)
        return "with strides of 0";
    const char *kind = spacing.kind == SPACING_PADDED ? "padded" : "shortened";
    return spacing.bytes > 1 ? arena_format(arena, "with strides %s to multiples of %ld bytes",
                                            kind, spacing.bytes)
                             : arena_format(arena, "with strides %s to odd numbers", kind);
}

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

/* One that fails before it has passed with any strides is wrong. */
static bool try_spacing(GateRun *run, Spacing spacing, Candidates candidates, Outcome *outcome,
                        Error *error) {
    SizeGroups groups = {0};
    Case test = {.label = label_of(spacing, run->arena), .spacing = spacing};
    if (!group_by_size(run, candidates, &groups, error))
        return false;
    EACH(at_size, groups) {
        Candidates group = {0};
        EACH(candidate, at_size->group)
            if (!candidates_have(outcome->failed, *candidate))
                *LIST_ADD(run->arena, &group) = *candidate;
        test.size = at_size->size;
        if (!case_try(run, &test, group, error))
            return false;
        EACH(member, group) {
            Candidate *candidate = *member;
            CaseVerdict verdict = candidate->latest->verdict;
            if (verdict != CASE_UNDECIDED)
                *LIST_ADD(run->arena,
                          verdict == CASE_PASSED ? &outcome->passed : &outcome->failed) = candidate;
            if (verdict == CASE_FAILED && !candidate->ranked.strides.bytes)
                gate_reject(run, candidate, &test, &candidate->latest->result);
        }
    }
    return true;
}

/* One that fails with a finer alignment counts on the last that it passed with. */
static bool try_gaps(GateRun *run, Candidates candidates, Error *error) {
    for (size_t i = 0; i < COUNT_OF(alignments); i++) {
        Outcome outcome = {0};
        Candidates left = {0};
        if (!try_spacing(run, (Spacing){SPACING_PADDED, alignments[i]}, candidates, &outcome,
                         error))
            return false;
        EACH(candidate, candidates) {
            if (has_held(&outcome, *candidate))
                (*candidate)->ranked.strides.bytes = alignments[i];
            if (!candidates_have(outcome.failed, *candidate))
                *LIST_ADD(run->arena, &left) = *candidate;
        }
        candidates = left;
    }
    return true;
}

static Candidates serving(const GateRun *run, int64_t alignment) {
    Candidates found = {0};
    EACH(candidate, run->all) {
        int64_t bytes = (*candidate)->ranked.strides.bytes;
        if (candidate_stands(*candidate) && bytes && bytes <= alignment)
            *LIST_ADD(run->arena, &found) = *candidate;
    }
    return found;
}

/* A kernel need not be meant for these, so one that fails only does not serve them. */
static bool try_overlaps(GateRun *run, Error *error) {
    Outcome shortened = {0};
    Outcome zero = {0};
    for (size_t i = 0; i < COUNT_OF(alignments); i++)
        if (!try_spacing(run, (Spacing){SPACING_SHORT, alignments[i]}, serving(run, alignments[i]),
                         &shortened, error))
            return false;
    if (!try_spacing(run, (Spacing){SPACING_ZERO}, serving(run, alignments[0]), &zero, error))
        return false;
    EACH(candidate, run->all) {
        (*candidate)->ranked.strides.may_be_short = has_held(&shortened, *candidate);
        (*candidate)->ranked.strides.may_be_zero = has_held(&zero, *candidate);
    }
    return true;
}

/* The outputs of a gs.expect are wrong for inputs that overlapping has changed. */
static bool try_strides(GateRun *run, Error *error) {
    return try_gaps(run, candidates_standing(run->all, run->arena), error) &&
           (run->reference.expected.count || try_overlaps(run, error));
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
    return (!run->job->stride_count || try_strides(run, error)) && try_absences(run, error);
}

const GateCheck check_layouts = {run_check};
