#include "tune/shipment.h"

#include "compile/source.h"
#include "store/lock.h"
#include "tune/fingerprint.h"

#include <stdlib.h>

typedef struct {
    const json_t *entry;
    const json_t *ranked;
    size_t rank;
    json_t *record;
    Variant variant;
    Variant portable; /* as PTX; no builds if it cannot be */
} Parcel;

typedef struct {
    const Job *job;
    Pool *pool;
    ShipmentOptions options;
    Parcel *parcels;
    size_t count;
    json_t *files;
} Packer;

static bool request_ptx(Packer *self, Parcel *parcel, Error *error) {
    parcel->portable.plan = json_deep_copy(parcel->variant.plan);
    JSON_EACH(unit, json_object_get(parcel->portable.plan, "units")) {
        if (entry_is_host(parcel->entry) || json_object_get(unit, "arch"))
            return true;
        json_object_set(unit, "ptx", json_true());
    }
    return variant_request(&parcel->portable, self->pool, entry_target(parcel->entry), error);
}

static bool add_parcel(Packer *self, const json_t *entry, const json_t *ranked, size_t rank,
                       Error *error) {
    SCOPED_ARENA(arena);
    Config config;
    bool known =
        config_from_json(&self->job->parameters, json_object_get(ranked, "config"), &config);
    SCOPED_JSON *record =
        known ? job_record(self->job, &config, entry_place(entry), true, error) : NULL;
    if (known && !record)
        return false;
    if (rank &&
        (!known || !text_starts_with(json_digest(record).hex, json_text_at(ranked, "plan")))) {
        error_warn("the runner-up %s has changed since it was checked, and is left out; tune again "
                   "to include it",
                   json_pairs(&arena, json_object_get(ranked, "config")));
        return true;
    }
    self->parcels = memory_grow(self->parcels, self->count, sizeof(Parcel));
    Parcel *parcel = &self->parcels[self->count++];
    *parcel = (Parcel){entry, ranked, rank, json_incref(record)};
    json_object_update(self->files, json_object_get(entry, "files"));
    return variant_plan(&parcel->variant, self->job, &config, entry_place(entry), error) &&
           variant_request(&parcel->variant, self->pool, entry_target(entry), error) &&
           request_ptx(self, parcel, error);
}

static bool is_as_timed(const Packer *self, const Parcel *parcel, bool *same, Error *error) {
    SCOPED_ARENA(arena);
    const Build *failure = variant_failure(&parcel->variant);
    const char *config = json_pairs(&arena, json_object_get(parcel->ranked, "config"));
    if (failure)
        return fail(error, ERROR_CHECK, "the locked variant %s no longer compiles:\n%s", config,
                    json_text_at(failure->entry, "log"));
    SCOPED_JSON *hashes = variant_hashes(&parcel->variant);
    *same = json_equal(hashes, json_object_get(parcel->ranked, "cubins"));
    return *same || self->options.allow_rebuild ||
           fail(error, ERROR_CHECK,
                "%s compiles here, with %s, to another binary than the one that was timed, with "
                "%s; use that toolkit, tune again, or pass --allow-rebuild",
                config,
                self->pool->toolchain->versions[target_compiler(entry_target(parcel->entry))],
                json_text_at(parcel->entry, "compiler"));
}

static bool add_source_text(const Packer *self, const Parcel *parcel, json_t *item, Error *error) {
    const json_t *unit = json_array_get(json_object_get(parcel->variant.plan, "units"), 0);
    SCOPED(scan_free) Scan scan = {0};
    const char *text = NULL;
    return scan_unit(&scan, self->job->folder, unit, error) &&
           source_expand(unit, &scan, self->job->folder, &scan.arena, &text, &(Strings){0},
                         error) &&
           json_object_set_new(item, "text", json_from_text(text)) == 0;
}

static bool pack(const Packer *self, const Parcel *parcel, json_t *list, Error *error) {
    bool same = false;
    if (!variant_wait(&parcel->variant, self->pool, error) ||
        !variant_wait(&parcel->portable, self->pool, error) ||
        !is_as_timed(self, parcel, &same, error))
        return false;
    json_t *item = variant_to_json(&parcel->variant);
    json_array_append_new(list, item);
    json_object_update_new(item, json_pack("{sO sO sO sO sO sI sb}", "record", parcel->record,
                                           "gpu", json_object_get(parcel->entry, "gpu"), "size",
                                           json_object_get(parcel->entry, "size"), "config",
                                           json_object_get(parcel->ranked, "config"), "time_ms",
                                           json_object_get(parcel->ranked, "time_ms"), "rank",
                                           (json_int_t)parcel->rank, "rebuilt", !same));
    json_object_set_new(item, "config",
                        config_to_json(&self->job->parameters, &parcel->variant.config));
    if (parcel->portable.build_count && !variant_failure(&parcel->portable))
        json_object_set_new(item, "ptx", variant_hashes(&parcel->portable));
    return !self->options.cuda_source || parcel->rank || add_source_text(self, parcel, item, error);
}

/* The executable's --bench needs the timer's kernels, on whatever GPU it meets. */
static bool add_timer(const Packer *self, json_t *shipment, Error *error) {
    if (entry_is_host(self->parcels[0].entry))
        return true;
    SCOPED_JSON *unit =
        json_pack("{ss sb sb ss}", "source", "generator/device/kernels/timer.cu", "builtin", true,
                  "ptx", true, "arch", entry_target(self->parcels[0].entry).arch);
    const Build *build = pool_request(self->pool, unit, error);
    return build && pool_wait(self->pool, build, error) &&
           (json_object_set(shipment, "timer", json_object_get(build->entry, "hash")) == 0 ||
            fail(error, ERROR_MISSING, "Gridsmith's own kernels did not compile:\n%s",
                 json_text_at(build->entry, "log")));
}

static bool add_c_sources(const Packer *self, json_t *shipment, Error *error) {
    const Parcel *first = &self->parcels[0];
    SCOPED_JSON *reference =
        job_reference(self->job, &first->variant.config, entry_place(first->entry), error);
    SCOPED_JSON *units = json_array();
    json_object_set(shipment, "init", json_object_get(reference, "init"));
    json_object_set(shipment, "verify", json_object_get(reference, "verify"));
    json_object_set(
        shipment, "include",
        json_object_get(json_array_get(json_object_get(first->record, "units"), 0), "include"));
    json_array_append(units, json_object_get(reference, "verify"));
    if (self->job->main[0])
        json_array_append_new(units, json_pack("{ss sO}", "source", self->job->main, "include",
                                               json_object_get(shipment, "include")));
    return reference && units_add_sources(units, self->pool->toolchain, self->files, error);
}

static bool fill(Packer *self, const json_t *entries, json_t *shipment, Error *error) {
    JSON_EACH(entry, entries) {
        if (!add_parcel(self, entry, json_object_get(entry, "winner"), 0, error))
            return false;
        JSON_EACH(ranked, json_object_get(entry, "runners_up"))
            if (ranked_index + 1 < self->options.variants &&
                !add_parcel(self, entry, ranked, ranked_index + 1, error))
                return false;
    }
    for (size_t i = 0; i < self->count; i++)
        if (!pack(self, &self->parcels[i], json_object_get(shipment, "variants"), error))
            return false;
    return self->count && add_timer(self, shipment, error) && add_c_sources(self, shipment, error);
}

json_t *shipment_assemble(const Job *job, Pool *pool, const json_t *entries,
                          ShipmentOptions options, Error *error) {
    Packer self = {job, pool, options, .files = json_object()};
    SCOPED_JSON *shipment =
        json_pack("{s[] so sb}", "variants", "files", self.files, "adaptive", options.variants > 1);
    bool filled = fill(&self, entries, shipment, error);
    for (Parcel *parcel = self.parcels; parcel < self.parcels + self.count; parcel++) {
        json_decref(parcel->record);
        variant_free(&parcel->variant);
        variant_free(&parcel->portable);
    }
    free(self.parcels);
    return filled ? json_incref(shipment) : NULL;
}
