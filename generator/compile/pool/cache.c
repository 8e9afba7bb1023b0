#include "compile/pool/cache.h"

#include "base/file.h"

static char *entry_path(Arena *arena, const Toolchain *toolchain, Digest key) {
    return arena_format(arena, "%s/%s.json", toolchain->cache, key.hex);
}

Digest cache_batched_key(Digest key) {
    return DIGEST(key.hex, "batched");
}

bool cache_find(const Toolchain *toolchain, Digest key, Binary *binary, Arena *arena) {
    SCOPED_ARENA(paths);
    Digest hash;
    Error absent;
    *binary = (Binary){0};
    return decode_file(entry_path(&paths, toolchain, key), &as_binary, binary, arena, &absent) &&
           !toolchain_changed_file(toolchain, binary->extras) &&
           file_digest(file_by_hash(&paths, toolchain->cache, binary->image.hash), &hash,
                       &absent) &&
           digest_equal(hash, binary->image.hash);
}

bool cache_keep_image(const Toolchain *toolchain, const Buffer *bytes, Digest *hash, Error *error) {
    SCOPED_ARENA(arena);
    *hash = digest_of(bytes->data, bytes->size);
    return file_write(file_by_hash(&arena, toolchain->cache, *hash), bytes->data, bytes->size,
                      error);
}

bool cache_keep(const Toolchain *toolchain, Digest key, const Binary *binary, Error *error) {
    SCOPED_ARENA(arena);
    return file_write_text(entry_path(&arena, toolchain, key),
                           encode_quickly(&arena, TYPED(as_binary, binary)), error);
}
