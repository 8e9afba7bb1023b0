#include "tune/variant.h"

bool variant_plan(Variant *variant, const Job *job, const Config *config, Place place,
                  Error *error) {
    SCOPED_ARENA(arena);
    *variant = (Variant){*config, job_plan(job, config, place, error)};
    if (!variant->plan && error->kind == ERROR_INPUT) {
        Error cause = *error;
        error_set(error, cause.kind, "%s\n  with %s at %s", cause.message,
                  config_text(&arena, &job->parameters, config),
                  job_size_text(job, &arena, place.size));
    }
    return variant->plan != NULL;
}

void variant_free(Variant *variant) {
    json_decref(variant->plan);
    variant->plan = NULL;
}

bool variant_request(Variant *variant, Pool *pool, Target target, Error *error) {
    variant->build_count = 0;
    JSON_EACH(unit, json_object_get(variant->plan, "units")) {
        SCOPED_JSON *aimed = unit_for_target(unit, target);
        if (!(variant->builds[variant->build_count++] = pool_request(pool, aimed, error)))
            return false;
    }
    return true;
}

bool variant_wait(const Variant *variant, Pool *pool, Error *error) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (!pool_wait(pool, variant->builds[i], error))
            return false;
    return true;
}

bool variant_is_built(const Variant *variant) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (!variant->builds[i]->entry)
            return false;
    return true;
}

const Build *variant_failure(const Variant *variant) {
    for (size_t i = 0; i < variant->build_count; i++)
        if (!build_succeeded(variant->builds[i]))
            return variant->builds[i];
    return NULL;
}

json_t *variant_to_json(const Variant *variant) {
    json_t *binaries = json_array();
    for (size_t i = 0; i < variant->build_count; i++) {
        const json_t *entry = variant->builds[i]->entry;
        json_array_append_new(binaries, json_pack("{sO sO}", "hash", json_object_get(entry, "hash"),
                                                  "names", json_object_get(entry, "names")));
    }
    return json_pack("{sO so}", "plan", variant->plan, "binaries", binaries);
}

json_t *variant_hashes(const Variant *variant) {
    json_t *hashes = json_array();
    for (size_t i = 0; i < variant->build_count; i++)
        json_array_append(hashes, json_object_get(variant->builds[i]->entry, "hash"));
    return hashes;
}

void variant_add_extras(const Variant *variant, json_t *files) {
    for (size_t i = 0; i < variant->build_count; i++)
        json_object_update(files, json_object_get(variant->builds[i]->entry, "extras"));
}

Digest variant_behaviour(const Variant *variant) {
    SCOPED_JSON *whole = variant_to_json(variant);
    SCOPED_JSON *parts = json_pack("[OOO]", json_object_get(whole, "binaries"),
                                   json_object_get(variant->plan, "steps"),
                                   json_object_get(variant->plan, "arguments"));
    return json_digest(parts);
}

bool units_add_sources(const json_t *units, Toolchain *toolchain, json_t *files, Error *error) {
    JSON_EACH(unit, units) {
        const json_t *sources = toolchain_sources(toolchain, unit, error);
        if (!sources)
            return false;
        json_object_update(files, (json_t *)sources);
    }
    return true;
}

bool reference_add_sources(const json_t *reference, Toolchain *toolchain, json_t *files,
                           Error *error) {
    SCOPED_JSON *units = json_array();
    json_array_append(units, json_object_get(reference, "init"));
    json_array_append(units, json_object_get(reference, "call"));
    json_array_extend(units, json_object_get(json_object_get(reference, "plan"), "units"));
    return units_add_sources(units, toolchain, files, error);
}

Digest reference_digest(const json_t *reference) {
    const json_t *plan = json_object_get(reference, "plan");
    const json_t *init = json_object_get(reference, "init");
    const json_t *call = json_object_get(reference, "call");
    SCOPED_JSON *parts =
        json_pack("[O?O?O?O?O?]", json_object_get(init, "function"),
                  json_object_get(call, "function"), json_object_get(reference, "files"),
                  json_object_get(plan, "units"), json_object_get(plan, "steps"));
    return json_digest(parts);
}
