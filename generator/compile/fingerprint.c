#include "compile/fingerprint.h"

#include "base/file.h"
#include "compile/c_function.h"
#include "compile/source/comments.h"
#include "compile/specialize/plan.h"

/* In the order of the fields of Inputs. */
static const char *const phrases[] = {
    "the --set values",
    "the compiler options (kernel, flags, defines, include or arch)",
    "the arguments (args, their data, or the tolerance)",
    "the launch expressions (block, grid, shared or steps)",
    "accepts or check_sizes",
    "the reference",
    "the objective or the flush setting",
};
_Static_assert(COUNT_OF(phrases) * sizeof(Digest) == sizeof(Inputs), "each input needs a phrase");

bool plan_add_sources(const Plan *plan, Toolchain *toolchain, Sources which, Pairs *files,
                      Arena *arena, Error *error) {
    EACH(unit, plan->units)
        if (!toolchain_add_sources(toolchain, unit, which, files, arena, error))
            return false;
    return true;
}

/* What a Python file imports is known only once it has run. */
static bool add_function(const Job *job, const Function *function, Toolchain *toolchain,
                         Sources which, Pairs *files, Arena *arena, Error *error) {
    if (function && function->python)
        pairs_set(
            files, arena, function->source,
            arena_text(arena, digest_of_code(path_join(arena, job->folder, function->source)).hex));
    if (!function || function->python)
        return true;
    Unit unit = c_file_unit(job, function, arena);
    return toolchain_add_sources(toolchain, &unit, which, files, arena, error);
}

bool reference_add_sources(const Job *job, const Reference *reference, Toolchain *toolchain,
                           Sources which, Pairs *files, Arena *arena, Error *error) {
    if (!add_function(job, reference->init, toolchain, which, files, arena, error) ||
        !add_function(job, reference->call, toolchain, which, files, arena, error))
        return false;
    EACH(function, reference->judges)
        if (!add_function(job, function, toolchain, which, files, arena, error))
            return false;
    return !reference->plan ||
           plan_add_sources(reference->plan, toolchain, which, files, arena, error);
}

static bool take(const Job *job, Toolchain *toolchain, const Config *config, Sources which,
                 LockEntry *entry, Reference *reference, Arena *arena, Error *error) {
    Plan record = {0};
    Sizes sizes = {0};
    Place place = entry_place(entry);
    Config anchor = job_anchor(job, config, place);
    if (!job_plan(job, config, place, PLAN_RECORDED, &record, arena, error) ||
        !job_reference(job, &anchor, place, reference, arena, error) ||
        !job_sizes(job, SIZES_TO_CHECK, config, place, &sizes, arena, error))
        return false;
    entry->inputs = identity_of_inputs(job, &record, reference, sizes);
    entry->checks.revision = CHECKS_REVISION;
    entry->checks.inputs = identity_of_checks(job, &record);
    return plan_add_sources(&record, toolchain, which, &entry->files, arena, error) &&
           reference_add_sources(job, reference, toolchain, which, &entry->files, arena, error);
}

/* An objective is known by what it gives for the locked variants, at their own figures and at
 * others. */
static Digest digest_of_scores(const Job *job, const LockEntry *entry) {
    SCOPED_ARENA(arena);
    Ranking variants = entry_variants(entry, &arena);
    Strings scores = {0};
    EACH(ranked, variants)
        for (int factor = 1; factor <= 2; factor++) {
            Result result = {.time_ms = factor * ranked->time_ms,
                             .spread_ms = ranked->spread_ms,
                             .energy_mj = ranked->energy_mj + job->energy * factor,
                             .registers = ranked->registers + factor - 1,
                             .local_bytes = ranked->local_bytes,
                             .occupancy = ranked->occupancy / factor,
                             .shared_bytes = 1024.0 * factor};
            job_score_settings(job, ranked->config, entry_size_of(entry, ranked), &result,
                               &(Error){0});
            strings_add(&scores, &arena, arena_format(&arena, "%.9g", result.score));
        }
    return digest_of_text(text_join(&arena, scores, " "));
}

bool fingerprint_take(const Job *job, Toolchain *toolchain, const Config *winner, LockEntry *entry,
                      Arena *arena, Error *error) {
    if (!take(job, toolchain, winner, SOURCES_ALL, entry, &(Reference){0}, arena, error))
        return false;
    schema_own(&as_pairs, &entry->files, arena);
    toolchain_drop_comments(toolchain, entry->files, arena);
    if (job->objective == OBJECTIVE_FUNCTION)
        entry->scores = digest_of_scores(job, entry);
    return true;
}

/* The entry lists all that the compilers read, and they read no more until one of those changes. */
static const char *first_change(const LockEntry *entry, const LockEntry *now,
                                const Toolchain *toolchain, Arena *arena) {
    const char *path = toolchain_changed_file(toolchain, entry->files);
    EACH(file, now->files)
        if (!path && !pairs_get(entry->files, file->name))
            path = file->name;
    if (path)
        return arena_format(arena, "%s has changed", path);
    for (const Field *field = as_inputs.fields; field->name; field++)
        if (!value_equal(schema_get(field_of(field, &entry->inputs)),
                         schema_get(field_of(field, &now->inputs))))
            return arena_format(arena, "%s changed", phrases[field - as_inputs.fields]);
    return NULL;
}

/* For a variant other than the plain winner, whose inputs the entry has one by one. */
static bool check_variant(const Job *job, const LockEntry *entry, const Ranked *ranked,
                          const char **change, Arena *arena, Error *error) {
    SCOPED_ARENA(scratch);
    Plan record = {0};
    Config config;
    bool known = ranked_config(job, ranked, &config);
    Place home = {entry_size_of(entry, ranked), &entry->gpu};
    const char *settings = map_text(&scratch, TYPED(as_settings, &ranked->config));
    EACH(kind, ranked->specialized)
        if (strings_find(job->specialize, *kind) < 0)
            *change = arena_format(arena, "`specialize` no longer allows %s", *kind);
    if (*change)
        return true;
    if (known && !(job_allows(job, &config, home, &known, error) &&
                   specialize_plan(job, &config, entry_place_of(entry, ranked), PLAN_RECORDED,
                                   &record, &scratch, error)))
        return false;
    if (!known)
        *change = arena_format(arena, "params or where changed, and no longer allow %s", settings);
    else if (!digest_equal(identity_of_record(&record), ranked->plan))
        *change = arena_format(arena, "what the script says of %s has changed", settings);
    return true;
}

bool fingerprint_check(const Job *job, Toolchain *toolchain, const LockEntry *entry,
                       const char **change, Arena *arena, Error *error) {
    SCOPED_ARENA(scratch);
    LockEntry now = {.gpu = entry->gpu, .size = entry->size, .compiler = entry->compiler};
    const Ranked *winner = ranked_plain(&entry->winner);
    Ranking needed = entry_needed_variants(entry, &scratch);
    Reference reference = {0};
    Config config;
    bool valid = ranked_config(job, winner, &config);
    if (valid && !job_allows(job, &config, entry_place(entry), &valid, error))
        return false;
    if (!valid) {
        *change =
            arena_format(arena, "params or where changed, and no longer allow the winner (%s)",
                         map_text(arena, TYPED(as_settings, &winner->config)));
        return true;
    }
    if (!take(job, toolchain, &config, SOURCES_NAMED, &now, &reference, &scratch, error))
        return false;
    if (digest_equal(entry->inputs.reference, identity_of_older_reference(&reference)))
        now.inputs.reference = entry->inputs.reference;
    *change = first_change(entry, &now, toolchain, arena);
    if (!*change && entry->dispatch &&
        !digest_equal(entry->dispatch->inputs, identity_of_domain(job)))
        *change = "domain, sizes or variants changed";
    if (!*change && entry->scores.hex[0] &&
        !digest_equal(entry->scores, digest_of_scores(job, entry)))
        *change = "the objective changed";
    EACH(ranked, needed)
        if (!*change && (ranked->general || !settings_equal(ranked->config, winner->config)) &&
            !check_variant(job, entry, ranked, change, arena, error))
            return false;
    return true;
}

bool fingerprint_check_gate(const Job *job, const LockEntry *entry, const char **lack,
                            Error *error) {
    SCOPED_ARENA(arena);
    Plan record = {0};
    Config config;
    ranked_config(job, ranked_plain(&entry->winner), &config);
    if (!job_plan(job, &config, entry_place(entry), PLAN_RECORDED, &record, &arena, error))
        return false;
    *lack = entry->checks.revision < CHECKS_REVISION
                ? "it has passed only an earlier release's checks"
            : digest_equal(entry->checks.inputs, identity_of_checks(job, &record))
                ? NULL
                : "`checks` changed, or what `args` says about checking";
    return true;
}
