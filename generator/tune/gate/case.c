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

static bool is_varied(const Case *test) {
    return test->vary || test->pattern;
}

/* Two large datasets are held at once only where memory is plentiful. */
static size_t dataset_for(const Case *test, Arguments arguments) {
    double memory = (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE);
    if ((double)dataset_bytes(arguments) > memory / 4)
        return DATASET_TUNED;
    return test->is_ahead ? DATASET_RESEEDED : DATASET_CASE;
}

Problem case_problem(const Case *test, const Exam *exam, Arena *arena) {
    Problem problem = exam->problem;
    schema_own(&as_problem, &problem, arena);
    vary_all(test, &problem.arguments, arena);
    if (problem.kernel)
        vary_all(test, (Arguments *)&problem.kernel->plan.arguments, arena);
    if (is_varied(test))
        problem.data = DIGEST(exam->conditions.hex, test->label);
    problem.key = DIGEST(problem.data.hex, test->label ? test->label : "");
    problem.dataset = dataset_for(test, problem.arguments);
    problem.pattern = test->pattern;
    problem.placement = test->placement;
    problem.poison = test->poison;
    problem.overlay = test->overlay;
    problem.is_case = true;
    return problem;
}

bool case_open_exam(const GateRun *run, const Case *test, const Config *config, bool is_strict,
                    Exam *exam, Error *error) {
    if (!exam_open(exam, run->rig, job_anchor(run->job, config), test->size, error))
        return false;
    exam->problem.dataset = DATASET_CASE;
    exam->is_strict = is_strict;
    return exam_wait(exam, error);
}

static void borrow_builds(Variant *variant, const Variant *built) {
    variant->build_count = built->build_count;
    for (size_t i = 0; i < built->build_count; i++)
        variant->builds[i] = built->builds[i];
}

bool case_plan(const GateRun *run, const Case *test, const Candidate *candidate, Variant *variant) {
    Error unplanned;
    if (!variant_plan(variant, run->job, &candidate->config,
                      (Place){test->size, &run->rig->hardware->facts}, &unplanned) ||
        !typed_equal(&as_units, &variant->plan.units, &candidate->variant.plan.units))
        return false;
    vary_all(test, &variant->plan.arguments, &variant->arena);
    borrow_builds(variant, &candidate->variant);
    return true;
}

Variant case_as_ptx(const Candidate *candidate, const Variant *variant) {
    Variant portable = {variant->config, variant->plan};
    borrow_builds(&portable, &candidate->portable);
    return portable;
}

/* One candidate on its way through a case. */
typedef struct {
    Candidate *candidate;
    CaseResult *own;
    Variant variant;
} Entrant;

typedef LIST(Entrant) Entrants;

static void free_entrants(Entrants *entrants) {
    EACH(entrant, *entrants)
        variant_free(&entrant->variant);
}

static void leave_undecided(CaseResult *own, Gate *gate, const char *reason) {
    own->verdict = CASE_UNDECIDED;
    result_set_failure(&own->result, &gate->arena, STATUS_LAUNCH_ERROR, "%s", reason);
}

/* A launch that the device cannot make is one that the artefact refuses too. PTX that this driver
 * cannot compile or launch has not been checked, and so is not shipped. */
static void note_launch(GateRun *run, Entrant *entrant, bool is_ptx, const Result *result) {
    CaseResult *own = entrant->own;
    Gate *gate = run->gate;
    if (is_ptx && result->status == STATUS_LAUNCH_ERROR) {
        entrant->candidate->portable.build_count = 0;
        pairs_set(&gate->skipped, &gate->arena, "ptx",
                  arena_format(run->arena, "some cannot run here, and so is not shipped: %s",
                               result->message));
        return;
    }
    own->result = *result;
    own->ms += is_ptx || result->status != STATUS_OK
                   ? 0
                   : LAUNCHES_OF_A_CASE * result->time_ms * (double)run->all.count;
    if (is_ptx && result->status != STATUS_OK)
        own->result.message = arena_format(run->arena, "compiled from PTX, %s", result->message);
    schema_own(&as_result, &own->result, &gate->arena);
    own->verdict = result->status == STATUS_OK             ? CASE_PASSED
                   : result->status == STATUS_LAUNCH_ERROR ? CASE_UNDECIDED
                                                           : CASE_FAILED;
}

/* Launches those that have not failed yet. */
static bool launch(GateRun *run, Exam *exam, const Problem *problem, Entrants entrants, bool as_ptx,
                   Error *error) {
    SCOPED_ARENA(arena);
    Task *tasks = arena_new(&arena, entrants.count, sizeof *tasks);
    Variant *variants = arena_new(&arena, entrants.count, sizeof *variants);
    size_t count = 0;
    EACH(entrant, entrants) {
        Variant *variant = &variants[POSITION(entrant, entrants)];
        *variant = as_ptx ? case_as_ptx(entrant->candidate, &entrant->variant) : entrant->variant;
        variant->arena = (Arena){0};
        if (entrant->own->verdict == CASE_PASSED && variant->build_count)
            tasks[count++] = (Task){variant,
                                    {.check_only = true},
                                    problem,
                                    .instance = config_digest(&variant->config)};
    }
    bool ran = exam_run(exam, tasks, count, error);
    for (Task *task = tasks; task < tasks + count; task++) {
        if (ran)
            note_launch(run, &entrants.items[task->variant - variants], as_ptx, &task->result);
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
static bool judge(GateRun *run, const Case *test, Exam *exam, const Problem *problem,
                  ProblemFacts facts, Entrants entrants, Error *error) {
    static const char not_finite[] = "the reference is not finite";
    bool is_unsure = has_new_nans(run, facts) && !is_home(test, entrants.items->candidate);
    CaseResults failures = {0};
    evidence_add(run->gate, problem, facts);
    if (!(is_unsure && is_varied(test)) && !(launch(run, exam, problem, entrants, false, error) &&
                                             launch(run, exam, problem, entrants, true, error)))
        return false;
    EACH(entrant, entrants) {
        CaseResult *own = entrant->own;
        own->is_vacuous = is_vacuous(facts);
        own->answer = answer_of(facts);
        if (is_unsure && (is_varied(test) || own->result.status == STATUS_WRONG))
            leave_undecided(own, run->gate, not_finite);
        if (own->verdict == CASE_FAILED && !is_home(test, entrant->candidate))
            *LIST_ADD(run->arena, &failures) = own;
    }
    return !failures.count || doubt_failures(run, test, exam, problem, failures, error);
}

static bool load_and_judge(GateRun *run, const Case *test, Exam *exam, Entrants entrants,
                           Error *error) {
    SCOPED_ARENA(arena);
    Problem problem = case_problem(test, exam, &arena);
    Reply reply = {.facts = run->usual};
    if (is_home(test, entrants.items->candidate))
        problem.dataset = DATASET_TUNED;
    if (is_varied(test))
        problem.patience_s = LEAST_PATIENCE_S + PATIENCE_PER_MS * run->yardstick.ms;
    bool is_loaded = digest_equal(rig_first_device(run->rig)->loaded, problem.key) &&
                     is_home(test, run->all.items[0]) && !test->label;
    if (!is_loaded && !rig_load(run->rig, &problem, &reply, &arena, error)) {
        EACH(entrant, entrants)
            leave_undecided(entrant->own, run->gate, error->message);
        return !test->is_promised && error->kind <= ERROR_INPUT;
    }
    EACH(entrant, entrants)
        entrant->own->ms = reply.reference_ms;
    return judge(run, test, exam, &problem, reply.facts, entrants, error);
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
static bool try_some(GateRun *run, const Case *test, Group group, Error *error) {
    SCOPED(exam_close) Exam exam = {0};
    SCOPED(free_entrants) Entrants entrants = {0};
    Gate *gate = run->gate;
    bool is_open = case_open_exam(run, test, &group.items[0]->config, false, &exam, error);
    if (!is_open && (test->is_promised || error->kind > ERROR_INPUT))
        return false;
    EACH(member, group) {
        Entrant entrant = {*member, arena_new(&gate->arena, 1, sizeof(CaseResult))};
        if (is_open && member != group.items && !exam_judges(&exam, &(*member)->config))
            continue;
        (*member)->latest = entrant.own;
        digest_map_set(&gate->results, key_of(run, test, *member), entrant.own);
        if (is_open && case_plan(run, test, *member, &entrant.variant)) {
            entrant.own->lengths = lengths_of(&entrant.variant.plan, &gate->arena);
            *LIST_ADD(run->arena, &entrants) = entrant;
            continue;
        }
        leave_undecided(entrant.own, gate, is_open ? "it is another kernel there" : error->message);
        variant_free(&entrant.variant);
    }
    return !entrants.count || load_and_judge(run, test, &exam, entrants, error);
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
    Range *range = &candidate->range;
    const CaseResult *latest = candidate->latest;
    if (!latest || latest->verdict != CASE_PASSED || is_varied(test) ||
        (latest->is_vacuous && !is_home(test, candidate)))
        return;
    widen(&range->checked, test->size, true, run->arena);
    widen(&range->least, test->size, false, run->arena);
    widen(&range->lengths, latest->lengths, true, run->arena);
}

bool case_try(GateRun *run, const Case *test, Group group, Error *error) {
    EACH(candidate, group)
        (*candidate)->latest = digest_map_get(&run->gate->results, key_of(run, test, *candidate));
    for (;;) {
        Group untried = {0};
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
bool case_require(GateRun *run, const Case *test, Group group, bool *is_decided, Error *error) {
    Group unserved = {0};
    group = group_standing(run, group);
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
    Group standing = group_standing(run, run->all);
    EACH(candidate, standing)
        size_groups_add(&groups, (*candidate)->small, *candidate, run->arena);
    EACH(group, groups) {
        test.size = group->size;
        if (!case_require(run, &test, group->group, is_decided, error))
            return false;
    }
    return true;
}
