/* What a lock entry was tuned from, and whether that still stands. */
#pragma once

#include "tune/variant.h"

/* {files, inputs} for a configuration: digests by name, none of which depends on this machine. */
json_t *fingerprint_of(const Job *job, Toolchain *toolchain, const Config *config, Place place,
                       Error *error);
/* Sets `change` to NULL if the entry is fresh, and else to a phrase that says what changed. */
bool fingerprint_check(const Job *job, Toolchain *toolchain, const json_t *entry,
                       const char **change, Arena *arena, Error *error);

static inline Place entry_place(const json_t *entry) {
    return (Place){json_object_get(entry, "size"), json_object_get(entry, "gpu")};
}

static inline Target entry_target(const json_t *entry) {
    return (Target){json_text_at(json_object_get(entry, "gpu"), "arch"),
                    text_starts_with(json_text_at(entry, "compiler"), "nvcc")};
}
