#include "emit/shipment.h"

#include "base/file.h"
#include "compile/c_function.h"
#include "compile/fingerprint.h"
#include "compile/source/comments.h"
#include "compile/source/source.h"
#include "compile/specialize/plan.h"
#include "compile/specialize/rewrite.h"

const Schema as_shipment_options =
    RECORD(ShipmentOptions,
    FIELD(ShipmentOptions, variants, &as_integer),
    FIELD(ShipmentOptions, allow_rebuild, &as_flag),
    FIELD(ShipmentOptions, cuda_source, &as_flag),
    FIELD(ShipmentOptions, shared, &as_flag),
    FIELD(ShipmentOptions, python, &as_flag));

static bool add_shipped(Shipment *self, Pool *pool, ShippedVariant planned, Error *error) {
    const Job *job = self->job;
    const LockEntry *entry = planned.entry;
    Place place = entry_place_of(entry, planned.ranked);
    Config config;
    bool known = ranked_config(job, planned.ranked, &config);
    bool is_allowed = known;
    if (known && planned.rank && !job_allows(job, &config, place, &is_allowed, error))
        return false;
    if (known &&
        !specialize_plan(job, &config, place, PLAN_PROVEN, &planned.record, &self->arena, error))
        return false;
    if (planned.rank &&
        !(is_allowed && digest_equal(identity_of_record(&planned.record), planned.ranked->plan))) {
        error_warn("the runner-up %s has changed since it was checked or is no longer allowed, and "
                   "is left out; tune again "
                   "to include it",
                   map_text(&self->arena, TYPED(as_settings, &planned.ranked->config)));
        return true;
    }
    ShippedVariant *shipped = LIST_ADD(&self->arena, &self->variants);
    *shipped = planned;
    pairs_merge(&self->files, &self->arena, entry->files);
    if (!variant_plan(&shipped->variant, job, &config, place, error))
        return false;
    shipped->portable = variant_as_ptx(&shipped->variant);
    return variant_request(&shipped->variant, pool, COMPILE_ALONE, error) &&
           variant_request(&shipped->portable, pool, COMPILE_ALONE, error);
}

static bool has_reserve(const Shipment *self, const LockEntry *entry, const Ranked *reserve) {
    EACH(shipped, self->variants)
        if (!shipped->rank && gpu_equal(&shipped->entry->gpu, &entry->gpu) &&
            settings_equal(shipped->ranked->config, reserve->config) && shipped->is_reserve &&
            !entry->dispatch && typed_equal(&as_range, &shipped->ranked->range, &reserve->range))
            return true;
    return false;
}

/* They do unless they differ in a parameter that the reference depends on. */
static bool compute_the_same(const Job *job, const Ranked *left, const Ranked *right) {
    EACH(name, job->reference_parameters)
        if (!value_equal(settings_get(left->config, *name), settings_get(right->config, *name)))
            return false;
    return true;
}

static bool add_entry(Shipment *self, Pool *pool, const LockEntry *entry, Error *error) {
    const char *lack = NULL;
    bool added = fingerprint_check_gate(self->job, entry, &lack, error) &&
                 add_shipped(self, pool,
                             (ShippedVariant){entry, ranked_plain(&entry->winner), &entry->winner,
                                              .unchecked = lack},
                             error);
    size_t rank = 1;
    EACH(ranked, entry->runners_up)
        if (added && rank < self->options.variants &&
            compute_the_same(self->job, ranked, &entry->winner))
            added = add_shipped(self, pool,
                                (ShippedVariant){entry, ranked, ranked, rank++, .unchecked = lack},
                                error);
    EACH(reserve, entry->reserves)
        if (added && !has_reserve(self, entry, reserve))
            added = add_shipped(self, pool,
                                (ShippedVariant){entry, ranked_plain(reserve), reserve,
                                                 .is_reserve = true, .unchecked = lack},
                                error);
    return added;
}

/* A plain variant leads to the first of its chain, and each of those to the next. */
static bool add_specialized(Shipment *self, Pool *pool, size_t plain, Error *error) {
    ShippedVariant general = self->variants.items[plain];
    size_t last = plain;
    for (const Ranked *ranked = general.chain; ranked->general; ranked = ranked->general) {
        self->variants.items[last].preferred = self->variants.count;
        last = self->variants.count;
        if (!add_shipped(self, pool,
                         (ShippedVariant){general.entry, ranked, .unchecked = general.unchecked},
                         error))
            return false;
    }
    return true;
}

static bool is_as_timed(Shipment *self, const Pool *pool, ShippedVariant *shipped, Error *error) {
    const Binary *failure = variant_failure(&shipped->variant);
    const char *config =
        config_label(&self->arena, &self->job->parameters, &shipped->variant.config);
    if (failure)
        return fail(error, ERROR_CHECK, "the locked variant %s no longer compiles:\n%s", config,
                    failure->log);
    shipped->rebuilt = !variant_has_hashes(&shipped->variant, shipped->ranked->cubins);
    return !shipped->rebuilt || self->options.allow_rebuild ||
           fail(error, ERROR_CHECK,
                "%s compiles here, with %s, to another binary than the one that was timed on the "
                "%s, with %s; use that toolkit and the same flags in the environment, tune again "
                "there, remove that entry from the lock file, or pass --allow-rebuild",
                config, pool->toolchain->versions[shipped->variant.plan.units.items->compiler],
                shipped->entry->gpu.name, shipped->entry->compiler);
}

static bool add_source_text(Shipment *self, ShippedVariant *shipped, Error *error) {
    const Unit *unit = shipped->variant.plan.units.items;
    SCOPED(scan_free) Scan scan = {0};
    const char *text = NULL;
    return scan_unit(&scan, self->job->folder, unit, error) &&
           specialize_source(unit, &scan, self->job->folder, &scan.arena, &text, &(Strings){0},
                             error) &&
           (shipped->text =
                source_shield(unit, &scan, text, &shipped->first_includes, &self->arena));
}

/* The lock file has the hashes of the PTX as it was assembled, or as it was widened from that. */
static bool has_locked_ptx(const ShippedVariant *shipped) {
    SCOPED_ARENA(arena);
    Digests assembled = variant_ptx_hashes(&shipped->variant, &arena);
    return typed_equal(LIST_OF(&as_digest), &assembled, &shipped->ranked->ptx) ||
           variant_has_hashes(&shipped->portable, shipped->ranked->ptx);
}

/* PTX ships only if it is the text that passed the gate, or the variant is labelled anyway. */
static bool pack(Shipment *self, Pool *pool, ShippedVariant *shipped, Error *error) {
    if (!variant_build(&shipped->variant, pool, error) ||
        !variant_build(&shipped->portable, pool, error) || !is_as_timed(self, pool, shipped, error))
        return false;
    const Binary *unportable = variant_failure(&shipped->portable);
    if (unportable && unportable->blame == BLAME_MACHINE)
        return fail(error, ERROR_MISSING, "the PTX for untuned cards could not be made:\n%s",
                    unportable->log);
    bool is_labelled = shipped->rebuilt || shipped->unchecked;
    if (unportable || !(is_labelled || has_locked_ptx(shipped)))
        variant_free(&shipped->portable);
    return !self->options.cuda_source || shipped->rank || add_source_text(self, shipped, error);
}

/* The executable's --bench needs the timer's kernels, on whatever GPU it meets. */
static bool add_timer(Shipment *self, Pool *pool, Error *error) {
    const Gpu *gpu = &self->variants.items[0].entry->gpu;
    if (gpu_is_host(gpu))
        return true;
    const Image **images[] = {&self->timer, &self->portable_timer};
    for (size_t i = 0; i < COUNT_OF(images); i++) {
        const Build *build = pool_request(
            pool, &(Unit){TIMER_SOURCE, .target = gpu->arch, .builtin = true, .ptx = i},
            COMPILE_ALONE, error);
        if (!build || !pool_wait(pool, build, error))
            return false;
        if (build->binary.blame)
            return fail(error, ERROR_MISSING, "Gridsmith's own kernels did not compile:\n%s",
                        build->binary.log);
        *images[i] = &build->binary.image;
    }
    self->least_cuda =
        text_starts_with(pool->toolchain->versions[COMPILER_NVRTC], "nvrtc 12.") ? 12040 : 13000;
    return true;
}

/* An executable has one reference, so its variants must all compute the same. */
static bool share_reference(const Shipment *self) {
    EACH(shipped, self->variants)
        if (!compute_the_same(self->job, shipped->ranked, self->variants.items->ranked))
            return false;
    return true;
}

static bool add_c_sources(Shipment *self, Toolchain *toolchain, Error *error) {
    const Job *job = self->job;
    const ShippedVariant *first = self->variants.items;
    Reference reference = {0};
    if (!job_reference(job, &first->variant.config, entry_place(first->entry), &reference,
                       &self->arena, error))
        return false;
    const Plan *plan = &first->variant.plan;
    Arena *arena = &self->arena;
    self->has_python_init = reference.init && reference.init->python;
    if (reference.init && !self->has_python_init)
        *LIST_ADD(arena, &self->helpers) = (Helper){
            "init", c_call_unit(job, reference.init, arena_format(arena, "gs_init_%s", job->name),
                                plan, arena)};
    if (reference.verify && share_reference(self))
        *LIST_ADD(arena, &self->helpers) =
            (Helper){"reference",
                     c_call_unit(job, reference.verify,
                                 arena_format(arena, "gs_reference_%s", job->name), plan, arena)};
    EACH(judge, reference.judges) {
        const char *role = arena_format(arena, "judge_%zu", POSITION(judge, reference.judges));
        *LIST_ADD(arena, &self->helpers) =
            (Helper){role, c_judge_unit(job, judge,
                                        arena_format(arena, "gs_%s_%s", role, job->name), arena)};
    }
    EACH(helper, self->helpers)
        if (!toolchain_add_sources(toolchain, &helper->unit, SOURCES_ALL, &self->files, arena,
                                   error))
            return false;
    Unit own_main = c_file_unit(job, &(Function){job->main}, arena);
    return !job->main ||
           toolchain_add_sources(toolchain, &own_main, SOURCES_ALL, &self->files, arena, error);
}

/* Last, because a script may load a module only when one of its functions is called. */
static bool add_script_files(Shipment *self, Error *error) {
    Strings paths = {0};
    if (!job_files(self->job, &paths, &self->arena, error))
        return false;
    EACH(path, paths) {
        Digest digest = digest_of_file(path_join(&self->arena, self->job->folder, *path));
        if (digest.hex[0])
            pairs_set(&self->files, &self->arena, *path, arena_text(&self->arena, digest.hex));
    }
    return true;
}

const Helper *shipment_helper(const Shipment *shipment, const char *role) {
    EACH(helper, shipment->helpers)
        if (text_equal(helper->role, role))
            return helper;
    return NULL;
}

bool shipment_assemble(Shipment *shipment, const Job *job, Pool *pool, LockEntries entries,
                       ShipmentOptions options, Error *error) {
    *shipment = (Shipment){job, options};
    EACH(entry, entries)
        if (!add_entry(shipment, pool, entry, error))
            return false;
    for (size_t i = 0, plain = shipment->variants.count; i < plain; i++)
        if (!add_specialized(shipment, pool, i, error))
            return false;
    EACH(shipped, shipment->variants)
        if (!pack(shipment, pool, shipped, error))
            return false;
    const ShippedVariant *first = shipment->variants.items;
    return first && add_timer(shipment, pool, error) &&
           (!options.python || job_shapes(job, &first->variant.config, entry_place(first->entry),
                                          &shipment->shapes, &shipment->arena, error)) &&
           add_c_sources(shipment, pool->toolchain, error) && add_script_files(shipment, error);
}

Shipments bundle_cases(const Bundle *bundle, const Shipment *first) {
    Shipments cases = {(Shipment *)first};
    EACH(other, bundle->shipments)
        if (text_equal(job_public_name(other->job), job_public_name(first->job))) {
            if (other < first)
                return (Shipments){0};
            cases.count++;
        }
    return cases;
}

void shipment_free(Shipment *shipment) {
    EACH(shipped, shipment->variants) {
        variant_free(&shipped->variant);
        variant_free(&shipped->portable);
    }
    arena_free(&shipment->arena);
}
