/* Climbs each ray of sizes, judging what the next would cost by what the last one took. */
#include "tune/gate/case.h"

#include <math.h>

/* A size that nobody asked for is tried only if it is within these. */
#define CHEAP_BYTES 0x1p26
#define CHEAP_S 0.15
#define LONGEST_STRIDE 16.0 /* in bytes, from one size to the next */
/* For the first sizes past the tuned ones, and for a bound that `accepts` states. */
#define NEAR_S 8.0
#define DOMAIN_S 60.0 /* for a domain's bound */

enum { NEAR_RUNGS = 2, NEAR_GROWTH = 4 };

/* One candidate on one ray. */
typedef struct {
    Candidate *candidate;
    Sizes rungs;
    bool is_bounded;
    double bytes;    /* the most for a size that is not a bound */
    size_t next;     /* the first rung above the last that passed */
    size_t chosen;   /* for this round */
    bool is_careful; /* a stride has failed, so it goes one rung at a time */
    bool is_over;
    KnownCost known_cost;
} Climb;

typedef LIST(Climb) Climbs;

/* The furthest rung below `end` that is within so many bytes and seconds; `end` if there is none.
 */
static size_t furthest(const GateRun *run, const Climb *climb, size_t end, double bytes,
                       double seconds) {
    size_t found = climb->rungs.count;
    for (size_t rung = climb->next; rung < LESSER(end, climb->rungs.count); rung++) {
        if (!size_is_affordable(run->scheduler, &climb->candidate->config, climb->known_cost,
                                climb->rungs.items[rung], bytes, seconds))
            break;
        found = rung;
    }
    return found;
}

static size_t choose(const GateRun *run, const Climb *climb) {
    size_t count = climb->rungs.count;
    bool is_domain = run->job->domain.count > 0;
    double last = size_bytes(run->scheduler, &climb->candidate->config, climb->known_cost.size);
    size_t rung = furthest(run, climb, count, fmin(LONGEST_STRIDE * last, climb->bytes), CHEAP_S);
    if (climb->is_careful)
        return climb->next;
    if (rung == count && climb->is_bounded &&
        furthest(run, climb, count, INFINITY, is_domain ? DOMAIN_S : NEAR_S) == count - 1)
        return count - 1;
    if (rung == count)
        rung = is_domain ? furthest(run, climb, count, INFINITY, NEAR_S)
                         : furthest(run, climb, NEAR_RUNGS, climb->bytes, NEAR_S);
    return rung < count ? rung : furthest(run, climb, climb->next + 1, climb->bytes, CHEAP_S);
}

void climb_pin(GateRun *run, Candidate *candidate, const Case *test) {
    if (!candidate->is_pinned)
        error_warn("%s will serve %s alone, because %s\nIf that size is beyond it, say so in "
                   "`accepts`.",
                   config_text(run->arena, &run->job->parameters, &candidate->config),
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
        candidate->range.narrowed = true;
    else
        climb_pin(run, candidate, test);
}

static void note_rung(GateRun *run, Climb *climb, const Case *test) {
    const CaseResult *latest = climb->candidate->latest;
    if (latest->verdict == CASE_PASSED && !latest->is_vacuous) {
        climb->next = climb->chosen + 1;
        climb->known_cost = (KnownCost){test->size, latest->ms};
    } else if (climb->chosen > climb->next && !run->job->domain.count &&
               latest->result.status != STATUS_TIMEOUT) {
        climb->is_careful = true;
    } else {
        climb->is_over = true;
        if (latest->verdict == CASE_FAILED)
            note_failure(run, climb->candidate, test);
    }
}

static bool can_go_on(const Climb *climb) {
    const Candidate *candidate = climb->candidate;
    return !climb->is_over && climb->next < climb->rungs.count && !candidate->is_pinned &&
           candidate->failure.status == STATUS_OK;
}

/* Each candidate takes one step. Those that choose the same size share its data. */
static bool take_steps(GateRun *run, Climbs climbs, bool *moved, Error *error) {
    SizeGroups steps = {0};
    EACH(climb, climbs) {
        climb->chosen = can_go_on(climb) ? choose(run, climb) : climb->rungs.count;
        climb->is_over = climb->chosen == climb->rungs.count;
        if (!climb->is_over)
            size_groups_add(&steps, climb->rungs.items[climb->chosen], climb->candidate,
                            run->arena);
    }
    *moved = steps.count > 0;
    EACH(step, steps)
        if (!case_try(run, &(Case){step->size}, step->group, error))
            return false;
    EACH(climb, climbs)
        if (!climb->is_over)
            note_rung(run, climb, &(Case){climb->rungs.items[climb->chosen]});
    return true;
}

static void warn_of_unreached_bound(const GateRun *run, Climbs climbs) {
    EACH(climb, climbs)
        if (climb->is_bounded && climb->next < climb->rungs.count &&
            climb->candidate->failure.status == STATUS_OK && !climb->candidate->is_pinned &&
            run->job->domain.count) {
            error_warn(
                "%s could not be checked, so the largest sizes of the domain are refused. "
                "If this machine has the memory, list that size in `check_sizes`",
                job_size_text(run->job, run->arena, climb->rungs.items[climb->rungs.count - 1]));
            return;
        }
}

static bool open_climb(const GateRun *run, Candidate *candidate, const Rays *rays, size_t number,
                       Climb *climb, Error *error) {
    const Job *job = run->job;
    const Ray *ray = &rays->all.items[number];
    double largest = size_bytes(run->scheduler, &candidate->config, rays->largest);
    *climb = (Climb){candidate, .is_bounded = ray->is_bounded,
                     .bytes = fmax(CHEAP_BYTES, NEAR_GROWTH * largest + CHEAP_BYTES / NEAR_GROWTH),
                     .known_cost = run->known_cost};
    return job->ask->served(job, &candidate->config,
                            (Place){candidate->home, &run->scheduler->hardware->facts}, ray->sizes,
                            &climb->rungs, run->arena, error);
}

bool climb_sizes(GateRun *run, Error *error) {
    const Job *job = run->job;
    Group standing = group_standing(run, run->all);
    Rays *rays = arena_new(run->arena, standing.count, sizeof *rays);
    EACH(candidate, standing)
        if (!job->ask->rays(job, &(*candidate)->config,
                            (Place){(*candidate)->home, &run->scheduler->hardware->facts},
                            &rays[POSITION(candidate, standing)], run->arena, error))
            return false;
    for (size_t number = 0; number <= GS_MAX_SIZES; number++) {
        Climbs climbs = {0};
        for (size_t i = 0; i < standing.count; i++)
            if (number < rays[i].all.count && !open_climb(run, standing.items[i], &rays[i], number,
                                                          LIST_ADD(run->arena, &climbs), error))
                return false;
        for (bool moved = true; moved;)
            if (!take_steps(run, climbs, &moved, error))
                return false;
        warn_of_unreached_bound(run, climbs);
    }
    return true;
}
