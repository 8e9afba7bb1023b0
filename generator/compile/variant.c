#include "compile/variant.h"

#include "compile/specialize/plan.h"
#include "model/identity.h"

#include <math.h>

bool variant_plan(Variant *variant, const Job *job, const Config *config, Place place,
                  Error *error) {
    *variant = (Variant){*config};
    if (specialize_plan(job, config, place, PLAN_PLAIN, &variant->plan, &variant->arena, error))
        return true;
    Error cause = *error;
    return cause.kind == ERROR_INPUT &&
           fail(error, cause.kind, "%s\n  with %s at %s", cause.message,
                config_text(&variant->arena, &job->parameters, config),
                job_size_text(job, &variant->arena, place.size));
}

Variant variant_of_plan(const Plan *plan, Place place) {
    Variant variant = {.plan = *plan};
    schema_own(&as_units, &variant.plan.units, &variant.arena);
    EACH(unit, variant.plan.units)
        *unit = unit_at(*unit, place);
    return variant;
}

Variant variant_of_unit(Unit unit) {
    Variant variant = {0};
    *LIST_ADD(&variant.arena, &variant.plan.units) = unit;
    return variant;
}

Variant variant_as_ptx(const Variant *variant) {
    Variant portable = {variant->config, variant->plan};
    portable.plan.units = (Units){0};
    EACH(unit, variant->plan.units)
        if (unit->compiler != COMPILER_HOST && !specialization_is_any(variant->config.special) &&
            !plan_required_arch(&variant->plan) && !plan_has_launcher(&variant->plan)) {
            Unit *own = LIST_ADD(&portable.arena, &portable.plan.units);
            *own = *unit;
            own->ptx = true;
        }
    return portable;
}

void variant_free(Variant *variant) {
    arena_free(&variant->arena);
    *variant = (Variant){0};
}

bool variant_request(Variant *variant, Pool *pool, CompileMode mode, Error *error) {
    variant->builds = (Builds){0};
    EACH(unit, variant->plan.units) {
        Build *build = pool_request(pool, unit, unit->flaw ? COMPILE_ALONE : mode, error);
        if (!build)
            return false;
        *LIST_ADD(&variant->arena, &variant->builds) = build;
    }
    return true;
}

bool variant_request_first(Variant *variant, Pool *pool, Error *error) {
    bool asked = variant_request(variant, pool, COMPILE_ALONE, error);
    EACH(build, variant->builds)
        (*build)->priority = INFINITY;
    return asked;
}

bool variant_build(Variant *variant, Pool *pool, Error *error) {
    if (variant_state(variant) == BUILD_IDLE && !variant_request_first(variant, pool, error))
        return false;
    EACH(build, variant->builds)
        if (!pool_wait(pool, *build, error))
            return false;
    return true;
}

BuildState variant_state(const Variant *variant) {
    BuildState state = BUILD_DONE;
    EACH(build, variant->builds) {
        if ((*build)->state == BUILD_IDLE)
            return BUILD_IDLE;
        state = state == BUILD_WAITING || (*build)->state == BUILD_DONE ? state : (*build)->state;
    }
    return variant->builds.count < variant->plan.units.count ? BUILD_IDLE : state;
}

bool variant_is_batched(const Variant *variant) {
    EACH(build, variant->builds)
        if ((*build)->mode == COMPILE_BATCHED)
            return true;
    return false;
}

const Binary *variant_failure(const Variant *variant) {
    EACH(build, variant->builds)
        if ((*build)->binary.blame)
            return &(*build)->binary;
    return NULL;
}

const Image *variant_image(const Variant *variant, size_t unit) {
    return unit < variant->builds.count ? &variant->builds.items[unit]->binary.image : NULL;
}

Runnable variant_runnable(const Variant *variant, Arena *arena) {
    Runnable runnable = {variant->plan};
    EACH(build, variant->builds)
        *LIST_ADD(arena, &runnable.images) = (*build)->binary.image;
    return runnable;
}

Digest variant_behaviour(const Variant *variant) {
    SCOPED_ARENA(arena);
    Runnable runnable = {variant->plan};
    EACH(build, variant->builds)
        *LIST_ADD(&arena, &runnable.images) =
            (*build)->binary.code.hex[0] ? (Image){(*build)->binary.code} : (*build)->binary.image;
    return identity_of_behaviour(&runnable);
}

Digests variant_hashes(const Variant *variant, Arena *arena) {
    Digests hashes = {0};
    EACH(build, variant->builds) {
        const Image *image = &(*build)->binary.image;
        *LIST_ADD(arena, &hashes) = image->device_code.hex[0] ? image->device_code : image->hash;
    }
    return hashes;
}

Digests variant_ptx_hashes(const Variant *variant, Arena *arena) {
    SCOPED(variant_free) Variant portable = variant_as_ptx(variant);
    Digests hashes = {0};
    for (size_t i = 0; i < portable.plan.units.count; i++)
        *LIST_ADD(arena, &hashes) = variant->builds.items[i]->binary.ptx;
    return hashes;
}

void variant_add_extras(const Variant *variant, Pairs *files, Arena *arena) {
    EACH(build, variant->builds)
        pairs_merge(files, arena, (*build)->binary.extras);
}

bool variant_has_hashes(const Variant *variant, Digests locked) {
    SCOPED_ARENA(arena);
    Digests hashes = variant_hashes(variant, &arena);
    return typed_equal(LIST_OF(&as_digest), &hashes, &locked);
}
