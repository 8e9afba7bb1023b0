/* Runs candidates in one case. */
#include "tune/gate/case.h"

#include "device/dataset.h"

#include <math.h>
#include <unistd.h>

/* Data that the script never promised may send its reference into a very long loop. */
#define LEAST_PATIENCE_S 2.0
#define PATIENCE_PER_MS 0.02

static void vary_all(const Case *test, Arguments *arguments, Arena *arena) {
    schema_own(&as_arguments, arguments, arena);
    EACH(argument, *arguments)
        if (test->vary && !argument->in_step)
            test->vary(test->how, argument, POSITION(argument, *arguments));
}

/* Elements that share a place must be equal, so overlapping changes the data too. */
static bool is_varied(const Case *test) {
    return test->vary || test->pattern || test->spacing.kind == SPACING_SHORT ||
           test->spacing.kind == SPACING_ZERO;
}

/* Two large datasets are held at once only where memory is plentiful. */
static size_t dataset_for(const Case *test, Arguments arguments) {
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if ((double)dataset_bytes(arguments) > memory / 4)
        return DATASET_TUNED;
    return test->is_ahead ? DATASET_RESEEDED : DATASET_CASE;
}

/* A buffer keeps the program's data only if it has nothing else. */
static void drop_captured(Problem *problem) {
    EACH(buffer, problem->captured) {
        const Fill *fill = &problem->arguments.items[POSITION(buffer, problem->captured)].fill;
        *buffer = (CapturedBuffer){fill->kind == GS_FILL_DATA ? buffer->before : NULL};
    }
}

Problem case_problem(const Case *test, const Oracle *oracle, Arena *arena) {
    Problem problem = oracle->problem;
    schema_own(&as_problem, &problem, arena);
    vary_all(test, &problem.arguments, arena);
    if (problem.kernel)
        vary_all(test, (Arguments *)&problem.kernel->plan.arguments, arena);
    if (is_varied(test)) {
        problem.data = DIGEST(oracle->conditions.hex, test->label);
        drop_captured(&problem);
    }
    problem.key = DIGEST(problem.data.hex, test->label ? test->label : "");
    problem.dataset = dataset_for(test, problem.arguments);
    problem.seed = test->seed;
    problem.pattern = test->pattern;
    problem.placement = test->placement;
    problem.poison = test->poison;
    problem.overlay = test->overlay;
    problem.in_graph = test->in_graph;
    problem.is_case = true;
    return problem;
}

bool case_open_oracle(const GateRun *run, const Case *test, const Config *config, bool is_strict,
                      Oracle *oracle, Error *error) {
    if (!oracle_open(oracle, run->tuner, config, tuner_place(run->tuner, test->size), DATASET_CASE,
                     error))
        return false;
    if (is_strict)
        oracle_make_strict(oracle);
    return oracle_wait(oracle, error);
}

bool case_load(const GateRun *run, const Problem *problem, Error *error) {
    return tuner_run(run->tuner, &(Task){.problem = problem}, 1, error);
}

/* A strided output is treated as an inout, as device/spacing.h says. */
bool case_plan(const GateRun *run, const Case *test, const Candidate *candidate, Variant *variant) {
    Place place = tuner_place(run->tuner, test->size);
    Error unplanned;
    place.spacing = test->spacing;
    if (!variant_plan(variant, run->job, &candidate->config, place, &unplanned))
        return false;
    EACH(argument, variant->plan.arguments)
        if (test->spacing.kind && argument->strided.count && argument->kind == GS_OUTPUT)
            argument->kind = GS_INOUT;
    bool is_same = typed_equal(&as_units, &variant->plan.units, &candidate->variant.plan.units);
    vary_all(test, &variant->plan.arguments, &variant->arena);
    variant->builds = is_same ? candidate->variant.builds : (Builds){0};
    return is_same || candidate_is_exact(candidate);
}

/* One candidate on its way through a case. */
typedef struct {
    Candidate *candidate;
    CaseResult *own;
    Variant variant;
} CaseLaunch;

typedef LIST(CaseLaunch) CaseLaunches;

static void free_launches(CaseLaunches *launches) {
    EACH(each, *launches)
        variant_free(&each->variant);
}

static void leave_undecided(CaseResult *own, Gate *gate, const char *reason) {
    own->verdict = CASE_UNDECIDED;
    result_set_failure(&own->result, &gate->arena, STATUS_LAUNCH_ERROR, "%s", reason);
}

/* A launch that the device cannot make is one that the artefact refuses too. */
static void note_launch(GateRun *run, CaseResult *own, const Result *result) {
    Gate *gate = run->gate;
    own->result = *result;
    if (result->status == STATUS_OK)
        own->ms += LAUNCHES_OF_A_CASE * result->time_ms * (double)run->all.count;
    schema_own(&as_result, &own->result, &gate->arena);
    own->verdict = result->status == STATUS_OK             ? CASE_PASSED
                   : result->status == STATUS_LAUNCH_ERROR ? CASE_UNDECIDED
                                                           : CASE_FAILED;
}

/* Launches those that have not failed yet. */
static bool launch(GateRun *run, const Problem *problem, CaseLaunches launches, Error *error) {
    SCOPED_ARENA(arena);
    Task *tasks = arena_new(&arena, launches.count, sizeof *tasks);
    Variant *variants = arena_new(&arena, launches.count, sizeof *variants);
    size_t count = 0;
    EACH(each, launches) {
        Variant *variant = &variants[POSITION(each, launches)];
        *variant = each->variant;
        variant->arena = (Arena){0};
        if (each->own->verdict == CASE_PASSED)
            tasks[count++] = (Task){variant,
                                    {.check_only = true},
                                    problem,
                                    .instance = config_digest(&variant->config)};
    }
    bool ran = tuner_run(run->tuner, tasks, count, error);
    for (Task *task = tasks; task < tasks + count; task++) {
        if (ran)
            note_launch(run, launches.items[task->variant - variants].own, &task->result);
        arena_free(&task->variant->arena);
    }
    return ran;
}

static bool has_new_nans(const GateRun *run, ProblemFacts facts) {
    EACH(output, facts)
        if (output->not_finite && !run->usual.items[POSITION(output, facts)].not_finite)
            return true;
    return false;
}

static bool is_vacuous(ProblemFacts facts) {
    EACH(output, facts)
        if (output->zeros_pass && !output->is_zero)
            return true;
    return false;
}

static uint64_t answer_of(ProblemFacts facts) {
    uint64_t hash = 0;
    EACH(output, facts)
        hash = gs_random(hash, (uint64_t)output->checksum);
    return hash;
}

static bool is_home(const Case *test, const Candidate *candidate) {
    return !is_varied(test) && size_equal(test->size, candidate->home);
}

/* Where the reference is not finite, agreeing with it counts, and differing from it does not. */
static bool judge(GateRun *run, const Case *test, Oracle *oracle, const Problem *problem,
                  ProblemFacts facts, CaseLaunches launches, Error *error) {
    static const char not_finite[] = "the reference is not finite";
    bool is_unsure = has_new_nans(run, facts) && !is_home(test, launches.items->candidate);
    CaseResults failures = {0};
    evidence_add(run->gate, problem, facts);
    if (!(is_unsure && is_varied(test)) && !launch(run, problem, launches, error))
        return false;
    EACH(each, launches) {
        CaseResult *own = each->own;
        own->is_vacuous = is_vacuous(facts);
        own->answer = answer_of(facts);
        if (is_unsure && (is_varied(test) || own->result.status == STATUS_WRONG))
            leave_undecided(own, run->gate, not_finite);
        if (own->verdict == CASE_FAILED && !is_home(test, each->candidate))
            *LIST_ADD(run->arena, &failures) = own;
    }
    return !failures.count || doubt_failures(run, test, oracle, problem, failures, error);
}

static bool load_and_judge(GateRun *run, const Case *test, Oracle *oracle, CaseLaunches launches,
                           Error *error) {
    SCOPED_ARENA(arena);
    Problem problem = case_problem(test, oracle, &arena);
    Task load = {.problem = &problem};
    if (test->spacing.kind)
        problem.spaced = plan_own_arguments(&launches.items->variant.plan);
    if (is_home(test, launches.items->candidate))
        problem.dataset = DATASET_TUNED;
    if (is_varied(test))
        problem.patience_s = LEAST_PATIENCE_S + PATIENCE_PER_MS * run->known_cost.ms;
    if (!tuner_run(run->tuner, &load, 1, error)) {
        EACH(each, launches)
            leave_undecided(each->own, run->gate, error->message);
        return !test->is_promised && error_is_the_jobs(error);
    }
    EACH(each, launches)
        each->own->ms = load.reference_ms;
    return judge(run, test, oracle, &problem, load.facts, launches, error);
}

static Digest key_of(const GateRun *run, const Case *test, const Candidate *candidate) {
    SCOPED_ARENA(arena);
    return DIGEST(variant_behaviour(&candidate->variant).hex, config_digest(&candidate->config).hex,
                  job_size_text(run->job, &arena, test->size), test->label ? test->label : "");
}

static Size lengths_of(const Plan *plan, Arena *arena) {
    Size lengths = {0};
    EACH(argument, plan->arguments)
        if (argument_is(argument, GS_IN_MEMORY))
            *LIST_ADD(arena, &lengths) =
                (Extent){arena_text(arena, argument->name), argument->count.number};
    return lengths;
}

/* Tries those that the first one's reference can judge. They are left with a `latest`. */
static bool try_some(GateRun *run, const Case *test, Candidates group, Error *error) {
    SCOPED(oracle_close) Oracle oracle = {0};
    SCOPED(free_launches) CaseLaunches launches = {0};
    Gate *gate = run->gate;
    bool is_open = case_open_oracle(run, test, &group.items[0]->config, false, &oracle, error);
    if (!is_open && (test->is_promised || !error_is_the_jobs(error)))
        return false;
    EACH(member, group) {
        CaseLaunch each = {*member, arena_new(&gate->arena, 1, sizeof(CaseResult))};
        if (is_open && member != group.items && !oracle_judges(&oracle, &(*member)->config))
            continue;
        (*member)->latest = each.own;
        digest_map_set(&gate->results, key_of(run, test, *member), each.own);
        if (is_open && case_plan(run, test, *member, &each.variant)) {
            each.own->lengths = lengths_of(&each.variant.plan, &gate->arena);
            *LIST_ADD(run->arena, &launches) = each;
            continue;
        }
        leave_undecided(each.own, gate, is_open ? "it is another kernel there" : error->message);
        variant_free(&each.variant);
    }
    return !launches.count || load_and_judge(run, test, &oracle, launches, error);
}

static void widen(Size *bound, Size size, bool upward, Arena *arena) {
    EACH(extent, size) {
        Extent *own = bound->items;
        while (own && own->name && !text_equal(own->name, extent->name))
            own++;
        if (!own || !own->name)
            *LIST_ADD(arena, bound) = *extent;
        else if (upward ? extent->value > own->value : extent->value < own->value)
            own->value = extent->value;
    }
}

static void note_pass(const GateRun *run, const Case *test, Candidate *candidate) {
    Range *range = &candidate->ranked.range;
    const CaseResult *latest = candidate->latest;
    if (!latest || latest->verdict != CASE_PASSED || is_varied(test) || test->spacing.kind ||
        (latest->is_vacuous && !is_home(test, candidate)))
        return;
    widen(&range->checked, test->size, true, run->arena);
    widen(&range->least, test->size, false, run->arena);
    widen(&range->lengths, latest->lengths, true, run->arena);
}

bool case_try(GateRun *run, const Case *test, Candidates group, Error *error) {
    EACH(candidate, group)
        (*candidate)->latest = digest_map_get(&run->gate->results, key_of(run, test, *candidate));
    for (;;) {
        Candidates untried = {0};
        EACH(candidate, group)
            if (!(*candidate)->latest)
                *LIST_ADD(run->arena, &untried) = *candidate;
        if (!untried.count)
            break;
        if (!try_some(run, test, untried, error))
            return fail_within(error, "in the check `%s`, at %s: ", run->check,
                               job_size_text(run->job, run->arena, test->size));
    }
    EACH(candidate, group)
        note_pass(run, test, *candidate);
    return true;
}

/* Without `accepts` a variant need be right only at home, so a failure elsewhere is tried there. */
bool case_require(GateRun *run, const Case *test, Candidates group, bool *is_decided,
                  Error *error) {
    Candidates unserved = {0};
    group = candidates_standing(group, run->arena);
    if (!case_try(run, test, group, error))
        return false;
    EACH(member, group) {
        Candidate *candidate = *member;
        *is_decided &= candidate->latest->verdict != CASE_UNDECIDED;
        if (candidate->latest->verdict != CASE_FAILED)
            continue;
        if (run->job->accepts || size_equal(test->size, candidate->home))
            gate_reject(run, candidate, test, &candidate->latest->result);
        else
            *LIST_ADD(run->arena, &unserved) = candidate;
    }
    Case at_home = *test;
    at_home.size = unserved.count ? unserved.items[0]->home : test->size;
    return !unserved.count || case_require(run, &at_home, unserved, is_decided, error);
}

bool case_require_small(GateRun *run, Case test, bool *is_decided, Error *error) {
    SizeGroups groups = {0};
    Candidates standing = candidates_standing(run->all, run->arena);
    EACH(candidate, standing)
        size_groups_add(&groups, (*candidate)->small, *candidate, run->arena);
    EACH(group, groups) {
        test.size = group->size;
        if (!case_require(run, &test, group->group, is_decided, error))
            return false;
    }
    return true;
}

bool case_require_homes(GateRun *run, Case test, Error *error) {
    SizeGroups homes = {0};
    EACH(candidate, run->all)
        size_groups_add(&homes, (*candidate)->home, *candidate, run->arena);
    EACH(home, homes) {
        test.size = home->size;
        if (!case_require(run, &test, home->group, &(bool){true}, error))
            return false;
    }
    return true;
}
