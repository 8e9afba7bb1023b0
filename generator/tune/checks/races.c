/* `races`: compute-sanitizer's racecheck and synccheck, at a small size. A candidate passes only in
 * a round that ends with a clean report. */
#include "tune/checks/checks.h"

#include <stdlib.h>

/* The sanitizer slows a kernel that uses shared memory by orders of magnitude. */
#define RACE_BYTES 0x1p19
#define RACE_S 0.005

/* One start of the sanitizer. */
typedef struct Round {
    GateRun *run;
    Candidates group;
    SizeGroups sizes_tried;
    Candidate *stopped; /* that did not run to its end */
    Error cause;
    bool has_blamed;
} Round;

static const char not_here[] = "compute-sanitizer cannot watch the host device";

static bool start(Gate *gate, Error *error) {
    Tuner *tuner = gate->tuner;
    if (gpu_is_host(&tuner->hardware->facts) && !getenv("COMPUTE_SANITIZER"))
        return fail(error, ERROR_MISSING, not_here);
    if (gate->sanitizer.device != tuner_lead_device(tuner))
        sanitizer_stop(&gate->sanitizer);
    return sanitizer_start(&gate->sanitizer, tuner_lead_device(tuner),
                           tuner->pool->toolchain->toolkit, error);
}

static bool greet(Gate *gate, Error *error) {
    bool is_started = start(gate, error);
    if (is_started && sanitizer_greet(&gate->sanitizer, error))
        return true;
    if (is_started)
        error_prefix(error, "compute-sanitizer cannot use this device: ");
    sanitizer_stop(&gate->sanitizer);
    gate->lacks_sanitizer = true;
    return false;
}

static void prepare(Gate *gate, const Oracle *oracle) {
    (void)oracle;
    if (!gate->lacks_sanitizer)
        start(gate, &(Error){0});
}

static Digest key_of(const Candidate *candidate) {
    SCOPED_ARENA(arena);
    Digests cubins = variant_hashes(&candidate->variant, &arena);
    return DIGEST("races", config_digest(&candidate->config).hex,
                  typed_digest((Typed){LIST_OF(&as_digest), &cubins}).hex);
}

static void blame(Round *round, Candidate *candidate, const Case *test, const char *finding) {
    gate_reject(round->run, candidate, test, &(Result){STATUS_WRONG, finding});
    round->has_blamed = true;
}

/* Once any race has been seen, each launch waits for its report, so that it can take the blame. */
static void launch(Round *round, const Case *test, const Problem *problem, Candidate *candidate) {
    SCOPED(variant_free) Variant variant = {0};
    Gate *gate = round->run->gate;
    Arena *arena = round->run->arena;
    if (!case_plan(round->run, test, candidate, &variant) ||
        !variant_build(&variant, gate->tuner->pool, &round->cause) || variant_failure(&variant))
        return;
    Launch one = {.runnable = variant_runnable(&variant, arena)};
    if (!sanitizer_launch(&gate->sanitizer, problem, &one, &round->cause))
        round->stopped = candidate;
    const char *finding = gate->has_seen_race ? sanitizer_finding(&gate->sanitizer, arena) : NULL;
    if (finding)
        blame(round, candidate, test, finding);
}

/* The device's own worker makes the inputs, which the sanitizer's then read. */
static bool launch_group(Round *round, const SizeGroup *at_size, Error *error) {
    SCOPED(oracle_close) Oracle oracle = {0};
    GateRun *run = round->run;
    Case test = {at_size->size};
    Candidates standing = candidates_standing(at_size->group, run->arena);
    if (!standing.count || round->stopped)
        return true;
    if (!case_open_oracle(run, &test, &standing.items[0]->config, false, &oracle, error))
        return false;
    Problem problem = case_problem(&test, &oracle, run->arena);
    if (!case_load(run, &problem, error))
        return false;
    EACH(candidate, standing)
        if (!round->stopped)
            launch(round, &test, &problem, *candidate);
    return process_check(error);
}

/* With `accepts`, a size that leaves the last block part empty is tried too. */
static bool add_ragged_size(Round *round, Candidate *candidate, Error *error) {
    GateRun *run = round->run;
    Sizes sizes = {0};
    if (!run->job->accepts || run->gate->only.count || candidate->is_pinned)
        return true;
    if (!job_sizes(run->job, SIZES_RAGGED, &candidate->config,
                   tuner_place(run->tuner, candidate->home), &sizes, run->arena, error))
        return false;
    if (sizes.count < 2)
        return true;
    if (!case_try(run, &(Case){sizes.items[1]}, (Candidates){&candidate, 1}, error))
        return false;
    if (candidate->latest->verdict == CASE_PASSED)
        size_groups_add(&round->sizes_tried, sizes.items[1], candidate, run->arena);
    return true;
}

/* The other checks keep their own small size, which is larger. */
static bool plan_sizes(Round *round, Error *error) {
    GateRun *run = round->run;
    SizeGroups small = {0};
    if (!small_find(run, RACE_BYTES, RACE_S, &small, error))
        return false;
    EACH(at_size, small)
        EACH(candidate, at_size->group)
            if (candidates_find(round->group, &(*candidate)->config))
                size_groups_add(&round->sizes_tried, at_size->size, *candidate, run->arena);
    EACH(candidate, round->group)
        if (!add_ragged_size(round, *candidate, error))
            return false;
    return true;
}

static void mark_done(Gate *gate, Candidates group) {
    EACH(candidate, group)
        digest_map_set(&gate->results, key_of(*candidate), gate);
}

static bool give_up(GateRun *run, const Error *cause, Error *error) {
    bool is_known = pairs_get(run->gate->skipped, run->check) != NULL;
    if (!process_check(error))
        return false;
    gate_skip(run, "%s", cause->message);
    if (!is_known && !text_equal(cause->message, not_here))
        error_warn("the check `races` was not made: %s", cause->message);
    return true;
}

static bool open_round(Round *round, Error *error) {
    if (!plan_sizes(round, error))
        return false;
    EACH(at_size, round->sizes_tried)
        if (!launch_group(round, at_size, error))
            return false;
    sanitizer_dismiss(&round->run->gate->sanitizer);
    return true;
}

/* Sets `is_unclear` if something was found, and no candidate could be blamed for it. */
static bool close_round(Round *round, bool *is_unclear, Error *error) {
    GateRun *run = round->run;
    const char *finding = NULL;
    Error unclean;
    bool is_whole = sanitizer_finish(&run->gate->sanitizer, &finding, run->arena, &unclean);
    Error *cause = round->stopped ? &round->cause : &unclean;
    if (finding && round->group.count == 1 && round->sizes_tried.count &&
        candidates_standing(round->group, run->arena).count)
        blame(round, round->group.items[0], &(Case){round->sizes_tried.items->size}, finding);
    *is_unclear = finding && !round->has_blamed;
    if (finding || round->has_blamed || (round->stopped && !candidate_stands(round->stopped)))
        return true;
    mark_done(run->gate, round->stopped ? (Candidates){&round->stopped, 1} : round->group);
    if (!round->stopped && is_whole)
        return true;
    error_prefix(cause, "under compute-sanitizer, ");
    return give_up(run, cause, error);
}

static Candidates untried(const GateRun *run) {
    Candidates standing = candidates_standing(run->all, run->arena);
    Candidates left = {0};
    EACH(candidate, standing)
        if (!digest_map_get(&run->gate->results, key_of(*candidate)))
            *LIST_ADD(run->arena, &left) = *candidate;
    return left;
}

/* The workers are as slow to start and to end as the other checks are to run, so these overlap. */
static bool begin(GateRun *run, Error *error) {
    Gate *gate = run->gate;
    Candidates group = untried(run);
    if (gate->lacks_sanitizer || !group.count || !start(gate, &(Error){0}) || gate->has_seen_race ||
        !sanitizer_is_up(&gate->sanitizer))
        return true;
    Error cause;
    if (!greet(gate, &cause))
        return give_up(run, &cause, error);
    run->early_round = arena_copy(run->arena, &(Round){run, group}, sizeof(Round));
    return open_round(run->early_round, error);
}

static bool run_check(GateRun *run, Error *error) {
    Gate *gate = run->gate;
    bool one_by_one = false;
    bool is_unclear = false;
    if (run->early_round && !close_round(run->early_round, &is_unclear, error))
        return false;
    gate->has_seen_race |= is_unclear;
    for (Candidates group = untried(run); !gate->lacks_sanitizer && group.count;
         group = untried(run)) {
        Round round = {run, {group.items, one_by_one ? 1 : group.count}};
        Error cause;
        if (!greet(gate, &cause))
            return give_up(run, &cause, error);
        if (!open_round(&round, error) || !close_round(&round, &is_unclear, error))
            return false;
        one_by_one |= is_unclear && gate->has_seen_race;
        gate->has_seen_race |= is_unclear;
    }
    return true;
}

const GateCheck check_races = {run_check, prepare, begin};
