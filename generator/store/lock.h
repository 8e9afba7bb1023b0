/* The lock file: an entry for each job, GPU and size. docs/formats.md describes an entry. */
#pragma once

#include "base/json.h"

/* The entries, as a new reference; none if there is no such file. NULL on failure. */
json_t *lock_read(const char *path, Error *error);
/* NULL if there is no such entry. */
json_t *lock_find(const json_t *entries, const char *job, const char *gpu, const json_t *size);
/* Merges entries into the file, safely beside other processes. An entry for the same job, GPU and
 * size is replaced. The file is left alone if nothing would change. */
bool lock_update(const char *path, const json_t *entries, Error *error);

static inline const char *entry_gpu_name(const json_t *entry) {
    return json_text_at(json_object_get(entry, "gpu"), "name");
}

static inline bool entry_is_host(const json_t *entry) {
    return text_equal(json_text_at(json_object_get(entry, "gpu"), "arch"), "host");
}
