/* `reads`: a read outside a buffer faults, and a read of memory that nothing wrote gives a value
 * that spoils the output. A NaN spoils a sum, but a maximum or a minimum passes over it. */
#include "tune/checks/checks.h"

#define AROUND "in the guard bands, scratch and shared memory"

static const Case layouts[] = {
    {.label = "with each buffer ending at an unmapped page, and NaN " AROUND,
     .placement = PLACED_AT_END,
     .poison = 0xFF},
    {.label = "with each buffer starting at an unmapped page, and huge values " AROUND,
     .placement = PLACED_AT_START,
     .poison = 0x7B},
    {.label = "with each buffer starting at an unmapped page, and huge negative values " AROUND,
     .placement = PLACED_AT_START,
     .poison = 0xFB},
};

/* One that is wrong there between guard bands too is left to the `sizes` check. */
static bool try_layouts(GateRun *run, const SizeGroup *at_size, size_t count, Error *error) {
    Candidates standing = candidates_standing(at_size->group, run->arena);
    Candidates right = {0};
    if (!case_try(run, &(Case){at_size->size}, standing, error))
        return false;
    EACH(candidate, standing)
        if ((*candidate)->latest->verdict == CASE_PASSED)
            *LIST_ADD(run->arena, &right) = *candidate;
    for (size_t i = 0; i < count; i++) {
        Case test = layouts[i];
        test.size = at_size->size;
        if (!case_require(run, &test, right, &(bool){true}, error))
            return false;
    }
    return true;
}

static bool run_check(GateRun *run, Error *error) {
    SizeGroups small = {0};
    SizeGroups large = {0};
    Candidates standing = candidates_standing(run->all, run->arena);
    EACH(member, standing) {
        Candidate *candidate = *member;
        size_groups_add(&small, candidate->small, candidate, run->arena);
        if (!size_equal(candidate->small, candidate->home))
            size_groups_add(&large, candidate->home, candidate, run->arena);
        /* A tail is where a read strays. */
        if (!candidate_is_exact(candidate) && !small_add_ragged(run, candidate, &small, error))
            return false;
    }
    EACH(at_size, small)
        if (!try_layouts(run, at_size, COUNT_OF(layouts), error))
            return false;
    EACH(at_size, large)
        if (!try_layouts(run, at_size, 1, error))
            return false;
    return true;
}

const GateCheck check_reads = {run_check};
