#include "tune/gate.h"

#include "tune/checks/checks.h"

/* Most cases run at a size that is within these. */
#define SMALL_BYTES 0x1p22
#define SMALL_S 0.02

enum { REJECTIONS_SHOWN = 8 };

#define CHECK_ROW(name) {#name, &check_##name},

static const struct CheckRow {
    const char *name;
    const GateCheck *is;
} checks[] = {CHECKS(CHECK_ROW)};

static bool is_on(const Gate *gate, const char *name) {
    return gate->only.count ? strings_find(gate->only, name) >= 0
                            : strings_find(gate->tuner->job->checks_off, name) < 0;
}

void gate_close(Gate *gate) {
    sanitizer_stop(&gate->sanitizer);
    digest_map_free(&gate->results);
    digest_map_free(&gate->faults);
    arena_free(&gate->arena);
    *gate = (Gate){0};
}

void gate_prepare(Gate *gate, const Oracle *oracle) {
    if (digest_equal(gate->prepared, oracle->conditions))
        return;
    gate->prepared = oracle->conditions;
    for (const struct CheckRow *check = checks; check < checks + COUNT_OF(checks); check++)
        if (check->is->prepare && is_on(gate, check->name))
            check->is->prepare(gate, oracle);
}

void size_groups_add(SizeGroups *groups, Size size, Candidate *candidate, Arena *arena) {
    SizeGroup *own = groups->items;
    while (own && own < groups->items + groups->count && !size_equal(own->size, size))
        own++;
    if (!own || own == groups->items + groups->count) {
        own = LIST_ADD(arena, groups);
        own->size = size;
    }
    if (!own->group.count || own->group.items[own->group.count - 1] != candidate)
        *LIST_ADD(arena, &own->group) = candidate;
}

const char *gate_describe(const GateRun *run, const Candidate *candidate, const Case *test,
                          const Result *failure) {
    Arena *arena = run->arena;
    const char *size = job_size_text(run->job, arena, test->size);
    const char *config = config_text(arena, &run->job->parameters, &candidate->config);
    const char *special = candidate->ranked.specialization;
    return arena_format(
        arena,
        "the check `%s` fails at %s%s%s: %s\nTo see it again: %s --config %s%s%s --check %s%s%s",
        run->check, size, test->label ? ", " : "", test->label ? test->label : "", failure->message,
        run->gate->command, text_shell_word(arena, config[0] ? config : " "),
        special ? " --specialize " : "", special ? special : "", run->check,
        test->size.count ? " --size " : "", test->size.count ? text_shell_word(arena, size) : "");
}

void gate_reject(GateRun *run, Candidate *candidate, const Case *test, const Result *failure) {
    candidate->failure = *failure;
    candidate->failure.message = gate_describe(run, candidate, test, failure);
    schema_own(&as_result, &candidate->failure, run->arena);
    if (!run->gate->only.count && run->gate->rejections++ < REJECTIONS_SHOWN)
        error_warn("%s is dropped, because %s",
                   config_label(run->arena, &run->job->parameters, &candidate->config),
                   candidate->failure.message);
}

void gate_skip(const GateRun *run, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    const char *reason = arena_vformat(run->arena, pattern, values);
    va_end(values);
    pairs_set(&run->gate->skipped, &run->gate->arena, run->check, reason);
}

static bool build(const GateRun *run, Candidate *candidate, Error *error) {
    Pool *pool = run->tuner->pool;
    if (!variant_build(&candidate->variant, pool, error))
        return false;
    const Binary *failure = variant_failure(&candidate->variant);
    if (failure && failure->blame == BLAME_MACHINE)
        return fail(error, ERROR_MISSING, "a variant could not be compiled for its checks: %s",
                    failure->log);
    if (failure)
        result_set_failure(&candidate->failure, run->arena, STATUS_COMPILE_ERROR, "%s",
                           failure->log);
    return true;
}

/* The search may have run a variant only as compiled in a batch, so this is its first real test. */
static bool try_at_home(GateRun *run, Error *error) {
    SizeGroups homes = {0};
    Candidates standing = candidates_standing(run->all, run->arena);
    EACH(candidate, standing)
        size_groups_add(&homes, (*candidate)->home, *candidate, run->arena);
    run->check = run->gate->only.count ? run->gate->only.items[0] : checks[0].name;
    EACH(home, homes) {
        Case test = {home->size, .is_promised = true};
        if (!case_try(run, &test, home->group, error))
            return false;
        EACH(candidate, home->group)
            if ((*candidate)->latest->verdict != CASE_PASSED)
                gate_reject(run, *candidate, &test, &(*candidate)->latest->result);
    }
    return true;
}

/* Loads the first home by itself, to learn what its right outputs are like and what they cost. */
static bool load_first_home(GateRun *run, Error *error) {
    SCOPED(oracle_close) Oracle oracle = {0};
    const Candidate *first = run->all.items[0];
    Case test = {first->home, .is_promised = true};
    if (!case_open_oracle(run, &test, &first->config, false, &oracle, error))
        return false;
    Problem problem = case_problem(&test, &oracle, run->arena);
    Task load = {.problem = &problem};
    problem.dataset = DATASET_TUNED;
    if (!tuner_run(run->tuner, &load, 1, error))
        return false;
    run->arguments = problem.arguments;
    run->reference = oracle.reference;
    schema_own(&as_reference, &run->reference, run->arena);
    run->usual = load.facts;
    run->known_cost =
        (KnownCost){first->home, load.reference_ms + LAUNCHES_OF_A_CASE * first->ranked.time_ms *
                                                         (double)run->all.count};
    return evidence_require_usual(run, error);
}

static bool run_checks(GateRun *run, Error *error) {
    Gate *gate = run->gate;
    if (!load_first_home(run, error))
        return false;
    EACH(candidate, run->all)
        if (!build(run, *candidate, error))
            return false;
    SizeGroups small = {0};
    if (!try_at_home(run, error) || !small_find(run, SMALL_BYTES, SMALL_S, &small, error))
        return false;
    EACH(at_size, small)
        EACH(candidate, at_size->group)
            (*candidate)->small = at_size->size;
    for (const struct CheckRow *check = checks; check < checks + COUNT_OF(checks); check++) {
        run->check = check->name;
        if (check->is->begin && is_on(gate, check->name) && !check->is->begin(run, error))
            return false;
    }
    for (const struct CheckRow *check = checks; check < checks + COUNT_OF(checks); check++) {
        bool has_work = check->is->begin || candidates_standing(run->all, run->arena).count;
        run->check = check->name;
        if (!is_on(gate, check->name) && !gate->only.count)
            gate_skip(run, "the script turns it off");
        else if (is_on(gate, check->name) && has_work && !check->is->run(run, error))
            return false;
    }
    return gate->only.count || !candidates_standing(run->all, run->arena).count ||
           evidence_require_any(run, error);
}

/* Without `sizes` nothing says how far a variant is right, and the script's `accepts` is trusted.
 */
static void conclude(const GateRun *run, Candidate *candidate) {
    Range *range = &candidate->ranked.range;
    range->limit = range->checked;
    if (candidate->is_pinned)
        *range = (Range){range->checked, candidate->home, candidate->home,
                         .narrowed = !candidate_is_exact(candidate)};
    if (!run->job->accepts || !is_on(run->gate, "sizes"))
        *range = (Range){run->job->accepts ? range->checked : (Size){0}};
    schema_own(&as_range, range, run->arena);
    candidate->has_passed = true;
}

bool gate_run(Gate *gate, Candidates candidates, Arena *arena, Error *error) {
    GateRun run = {gate, gate->tuner, gate->tuner->job, .arena = arena};
    double start = process_clock();
    bool is_trusted = run.job->stride_count && !is_on(gate, "layouts");
    EACH(candidate, candidates)
        if (candidate_stands(*candidate) && !(*candidate)->has_passed) {
            (*candidate)->small = (*candidate)->home;
            (*candidate)->is_pinned |= candidate_is_exact(*candidate);
            (*candidate)->ranked.range = (Range){0};
            (*candidate)->ranked.strides = (ServedStrides){is_trusted, is_trusted, is_trusted};
            *LIST_ADD(arena, &run.all) = *candidate;
        }
    bool done = !run.all.count || run_checks(&run, error);
    EACH(candidate, run.all)
        if (done && candidate_stands(*candidate))
            conclude(&run, *candidate);
    gate->prepared = run.all.count ? (Digest){0} : gate->prepared;
    gate->tuner->profile.checking += process_clock() - start;
    return done;
}

void gate_note_fault(Gate *gate, const Config *config, Size size) {
    if (!gate->tuner->job->accepts || digest_map_get(&gate->faults, config_digest(config)))
        return;
    Size *kept = arena_copy(&gate->arena, &size, sizeof size);
    schema_own(&as_size, kept, &gate->arena);
    digest_map_set(&gate->faults, config_digest(config), kept);
}

Size *gate_fault_of(const Gate *gate, const Config *config) {
    Size *own = digest_map_get(&gate->faults, config_digest(config));
    return own ? own
               : digest_map_get(&gate->faults, config_digest((Config[]){config_plain(*config)}));
}

bool gate_doubts(const Gate *gate, const LockEntry *entry) {
    SCOPED_ARENA(arena);
    const Job *job = gate->tuner->job;
    Ranking variants = is_on(gate, "sizes") ? entry_variants(entry, &arena) : (Ranking){0};
    EACH(ranked, variants) {
        Config config;
        Size *fault = ranked_config(job, ranked, &config) ? gate_fault_of(gate, &config) : NULL;
        if (fault && !range_is_one_size(&ranked->range) &&
            job_serves(job, &config, entry_place(entry), *fault))
            return true;
    }
    return false;
}
