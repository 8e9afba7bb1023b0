#include "compile/cache.h"

#include "base/file.h"

static char *entry_path(Arena *arena, const Toolchain *toolchain, Digest key) {
    return arena_format(arena, "%s/%s.json", toolchain->cache, key.hex);
}

bool cache_read(const char *cache, const char *hash, Buffer *binary, Error *error) {
    SCOPED_ARENA(arena);
    const char *path = file_by_hash(&arena, cache, hash);
    return file_read(path, binary, error) &&
           (text_equal(digest_of(binary->data, binary->size).hex, hash) ||
            fail(error, ERROR_INPUT, "%s is damaged; run the command again", path));
}

json_t *cache_find(const Toolchain *toolchain, Digest key) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(binary);
    Error absent;
    SCOPED_JSON *entry = json_read_file(entry_path(&arena, toolchain, key), &absent);
    bool usable = entry && !toolchain_changed_file(toolchain, json_object_get(entry, "extras")) &&
                  cache_read(toolchain->cache, json_text_at(entry, "hash"), &binary, &absent);
    return usable ? json_incref(entry) : NULL;
}

bool cache_keep(const Toolchain *toolchain, Digest key, json_t *entry, const Buffer *binary,
                Error *error) {
    SCOPED_ARENA(arena);
    Digest hash = digest_of(binary->data, binary->size);
    json_object_set_new(entry, "hash", json_string(hash.hex));
    return file_write(file_by_hash(&arena, toolchain->cache, hash.hex), binary->data, binary->size,
                      error) &&
           file_write_text(entry_path(&arena, toolchain, key), json_line(&arena, entry), error);
}
