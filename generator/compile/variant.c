#include "compile/variant.h"

#include "model/identity.h"

#include <math.h>

bool variant_plan(Variant *variant, const Job *job, const Config *config, Place place,
                  Error *error) {
    *variant = (Variant){*config};
    if (job->ask->plan(job, config, place, PLAN_PLAIN, &variant->plan, &variant->arena, error))
        return true;
    Error cause = *error;
    return cause.kind == ERROR_INPUT &&
           fail(error, cause.kind, "%s\n  with %s at %s", cause.message,
                config_text(&variant->arena, &job->parameters, config),
                job_size_text(job, &variant->arena, place.size));
}

void variant_free(Variant *variant) {
    arena_free(&variant->arena);
    *variant = (Variant){0};
}

bool variant_request(Variant *variant, Pool *pool, Target target, CompileMode mode, Error *error) {
    variant->build_count = 0;
    EACH(unit, variant->plan.units) {
        Unit aimed = unit_for_target(*unit, target);
        if (!(variant->builds[variant->build_count] =
                  pool_request(pool, &aimed, unit->flaw ? COMPILE_ALONE : mode, error)))
            return false;
        variant->build_count++;
    }
    return true;
}

bool variant_request_ptx(Variant *portable, const Variant *variant, Pool *pool, Target target,
                         Error *error) {
    *portable = (Variant){variant->config, .plan.units = variant->plan.units};
    if (target_compiler(target) == COMPILER_HOST || variant->plan.units.items[0].arch)
        return true;
    schema_own(&as_units, &portable->plan.units, &portable->arena);
    EACH(unit, portable->plan.units)
        unit->ptx = true;
    return variant_request(portable, pool, target, COMPILE_ALONE, error);
}

void variant_hurry(const Variant *variant) {
    for (size_t i = 0; i < variant->build_count; i++)
        variant->builds[i]->priority = INFINITY;
}

bool variant_wait(const Variant *variant, Pool *pool, Error *error) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (!pool_wait(pool, variant->builds[i], error))
            return false;
    return true;
}

bool variant_is_built(const Variant *variant) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (variant->builds[i]->state != BUILD_DONE)
            return false;
    return true;
}

bool variant_is_batched(const Variant *variant) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (variant->builds[i]->mode == COMPILE_BATCHED)
            return true;
    return false;
}

const Binary *variant_failure(const Variant *variant) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (variant->builds[i]->binary.blame)
            return &variant->builds[i]->binary;
    return NULL;
}

Runnable variant_runnable(const Variant *variant, Arena *arena) {
    Runnable runnable = {variant->plan};
    for (size_t i = 0; i < variant->build_count; i++)
        *LIST_ADD(arena, &runnable.images) = variant->builds[i]->binary.image;
    return runnable;
}

Digest variant_behaviour(const Variant *variant) {
    SCOPED_ARENA(arena);
    Runnable runnable = variant_runnable(variant, &arena);
    for (size_t i = 0; i < variant->build_count; i++)
        if (variant->builds[i]->binary.code.hex[0])
            runnable.images.items[i] = (Image){variant->builds[i]->binary.code};
    return identity_of_behaviour(&runnable);
}

Digests variant_hashes(const Variant *variant, Arena *arena) {
    Digests hashes = {0};
    for (size_t i = 0; i < variant->build_count; i++)
        *LIST_ADD(arena, &hashes) = variant->builds[i]->binary.image.hash;
    return hashes;
}

void variant_add_extras(const Variant *variant, Pairs *files, Arena *arena) {
    for (size_t i = 0; i < variant->build_count; i++)
        pairs_merge(files, arena, variant->builds[i]->binary.extras);
}

bool variant_has_hashes(const Variant *variant, Digests locked) {
    SCOPED_ARENA(arena);
    Digests hashes = variant_hashes(variant, &arena);
    return typed_equal(LIST_OF(&as_digest), &hashes, &locked);
}
