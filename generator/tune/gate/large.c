/* Tries each series of sizes, judging what the next would cost by what the last one took. */
#include "tune/gate/case.h"

#include <math.h>

/* A size that nobody asked for is tried only if it is within these. */
#define CHEAP_BYTES 0x1p26
#define CHEAP_S 0.15
#define LONGEST_STRIDE 16.0 /* in bytes, from one size to the next */
/* For the first sizes past the tuned ones, and for a bound that `accepts` states. */
#define NEAR_S 8.0
#define DOMAIN_S 60.0 /* for a domain's bound */

enum { NEAR_STEPS = 2, NEAR_GROWTH = 4 };

/* One candidate on one series. */
typedef struct {
    Candidate *candidate;
    Sizes sizes;
    bool is_bounded;
    double bytes;    /* the most for a size that is not a bound */
    size_t next;     /* the first size above the last that passed */
    size_t chosen;   /* for this round */
    bool is_careful; /* a stride has failed, so it goes one size at a time */
    bool is_over;
    KnownCost known_cost;
} Progress;

typedef LIST(Progress) ProgressList;

/* The furthest size below `end` that is within so many bytes and seconds; `end` if there is none.
 */
static size_t furthest(const GateRun *run, const Progress *progress, size_t end, double bytes,
                       double seconds) {
    size_t found = progress->sizes.count;
    for (size_t step = progress->next; step < LESSER(end, progress->sizes.count); step++) {
        if (!size_is_affordable(run->tuner, &progress->candidate->config, progress->known_cost,
                                progress->sizes.items[step], bytes, seconds))
            break;
        found = step;
    }
    return found;
}

static size_t choose(const GateRun *run, const Progress *progress) {
    size_t count = progress->sizes.count;
    bool is_domain = run->job->domain.count > 0;
    double last = size_bytes(run->tuner, &progress->candidate->config, progress->known_cost.size);
    size_t step =
        furthest(run, progress, count, fmin(LONGEST_STRIDE * last, progress->bytes), CHEAP_S);
    if (progress->is_careful)
        return progress->next;
    if (step == count && progress->is_bounded &&
        furthest(run, progress, count, INFINITY, is_domain ? DOMAIN_S : NEAR_S) == count - 1)
        return count - 1;
    if (step == count)
        step = is_domain ? furthest(run, progress, count, INFINITY, NEAR_S)
                         : furthest(run, progress, NEAR_STEPS, progress->bytes, NEAR_S);
    return step < count ? step
                        : furthest(run, progress, progress->next + 1, progress->bytes, CHEAP_S);
}

void gate_pin(GateRun *run, Candidate *candidate, const Case *test) {
    if (!candidate->is_pinned)
        error_warn("%s will serve %s alone, because %s\nIf that size is beyond it, say so in "
                   "`accepts`.",
                   config_label(run->arena, &run->job->parameters, &candidate->config),
                   job_size_text(run->job, run->arena, candidate->home),
                   gate_describe(run, candidate, test, &candidate->latest->result));
    candidate->is_pinned = true;
}

/* Rounding grows with a sum's length, and time with any size. Neither makes a variant wrong at the
 * sizes that it passed. */
static void note_failure(GateRun *run, Candidate *candidate, const Case *test) {
    const Result *result = &candidate->latest->result;
    if (run->job->domain.count)
        gate_reject(run, candidate, test, result);
    else if (result->status == STATUS_TIMEOUT || (result->miss && result->miss->close))
        candidate->ranked.range.narrowed = true;
    else
        gate_pin(run, candidate, test);
}

static void note_step(GateRun *run, Progress *progress, const Case *test) {
    const CaseResult *latest = progress->candidate->latest;
    if (latest->verdict == CASE_PASSED && !latest->is_vacuous) {
        progress->next = progress->chosen + 1;
        progress->known_cost = (KnownCost){test->size, latest->ms};
    } else if (progress->chosen > progress->next && !run->job->domain.count &&
               latest->result.status != STATUS_TIMEOUT) {
        progress->is_careful = true;
    } else {
        progress->is_over = true;
        if (latest->verdict == CASE_FAILED)
            note_failure(run, progress->candidate, test);
    }
}

static bool can_go_on(const Progress *progress) {
    const Candidate *candidate = progress->candidate;
    return !progress->is_over && progress->next < progress->sizes.count && !candidate->is_pinned &&
           candidate_stands(candidate);
}

/* Each candidate takes one step. Those that choose the same size share its data. */
static bool take_steps(GateRun *run, ProgressList all, bool *moved, Error *error) {
    SizeGroups steps = {0};
    EACH(progress, all) {
        progress->chosen = can_go_on(progress) ? choose(run, progress) : progress->sizes.count;
        progress->is_over = progress->chosen == progress->sizes.count;
        if (!progress->is_over)
            size_groups_add(&steps, progress->sizes.items[progress->chosen], progress->candidate,
                            run->arena);
    }
    *moved = steps.count > 0;
    EACH(at_size, steps)
        if (!case_try(run, &(Case){at_size->size}, at_size->group, error))
            return false;
    EACH(progress, all)
        if (!progress->is_over)
            note_step(run, progress, &(Case){progress->sizes.items[progress->chosen]});
    return true;
}

static void warn_of_unreached_bound(const GateRun *run, ProgressList all) {
    EACH(progress, all)
        if (progress->is_bounded && progress->next < progress->sizes.count &&
            candidate_stands(progress->candidate) && !progress->candidate->is_pinned &&
            run->job->domain.count) {
            error_warn("%s could not be checked, so the largest sizes of the domain are refused. "
                       "If this machine has the memory, list that size in `check_sizes`",
                       job_size_text(run->job, run->arena,
                                     progress->sizes.items[progress->sizes.count - 1]));
            return;
        }
}

static bool open_progress(const GateRun *run, Candidate *candidate, const LargerSizes *larger,
                          size_t number, Progress *progress, Error *error) {
    const Job *job = run->job;
    const SizeSeries *series = &larger->all.items[number];
    double largest = size_bytes(run->tuner, &candidate->config, larger->largest);
    *progress =
        (Progress){candidate, .is_bounded = series->is_bounded,
                   .bytes = fmax(CHEAP_BYTES, NEAR_GROWTH * largest + CHEAP_BYTES / NEAR_GROWTH),
                   .known_cost = run->known_cost};
    return job_served(job, &candidate->config, tuner_place(run->tuner, candidate->home),
                      series->sizes, &progress->sizes, run->arena, error);
}

bool try_larger_sizes(GateRun *run, Error *error) {
    const Job *job = run->job;
    Candidates standing = candidates_standing(run->all, run->arena);
    LargerSizes *larger = arena_new(run->arena, standing.count, sizeof *larger);
    EACH(candidate, standing)
        if (!job_larger_sizes(job, &(*candidate)->config,
                              tuner_place(run->tuner, (*candidate)->home),
                              &larger[POSITION(candidate, standing)], run->arena, error))
            return false;
    for (size_t number = 0; number <= GS_MAX_SIZES; number++) {
        ProgressList all = {0};
        for (size_t i = 0; i < standing.count; i++)
            if (number < larger[i].all.count &&
                !open_progress(run, standing.items[i], &larger[i], number,
                               LIST_ADD(run->arena, &all), error))
                return false;
        for (bool moved = true; moved;)
            if (!take_steps(run, all, &moved, error))
                return false;
        warn_of_unreached_bound(run, all);
    }
    return true;
}
