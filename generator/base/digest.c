#include "base/digest.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <xxhash.h>

struct DigestSlot {
    Digest key;
    void *value;
};

Digest digest_of(const void *data, size_t size) {
    XXH128_hash_t hash = XXH3_128bits(data, size);
    Digest digest = {""};
    /* A search hashes every configuration that it looks at, and printf would cost more. */
    for (int i = 0; i < 32; i++)
        digest.hex[i] =
            "0123456789abcdef"[(i < 16 ? hash.high64 : hash.low64) >> (60 - i % 16 * 4) & 15];
    return digest;
}

Digest digest_of_text(const char *text) {
    return digest_of(text, strlen(text));
}

Digest digest_of_strings(Strings pieces) {
    SCOPED_BUFFER(joined);
    for (size_t i = 0; i < pieces.count; i++)
        buffer_add(&joined, pieces.items[i], strlen(pieces.items[i]) + 1);
    return digest_of(joined.data, joined.size);
}

bool digest_equal(Digest left, Digest right) {
    return text_equal(left.hex, right.hex);
}

Digest digest_parse(const char *hex) {
    Digest digest = {0};
    snprintf(digest.hex, sizeof digest.hex, "%s", hex ? hex : "");
    return digest;
}

uint64_t digest_number(const void *data, size_t size) {
    return XXH3_64bits(data, size);
}

static struct DigestSlot *slot_for(const DigestMap *map, Digest key) {
    size_t mask = map->capacity - 1; /* the capacity is a power of two */
    size_t at = digest_number(key.hex, strlen(key.hex)) & mask;
    while (map->slots[at].value && !digest_equal(map->slots[at].key, key))
        at = (at + 1) & mask;
    return &map->slots[at];
}

void *digest_map_get(const DigestMap *map, Digest key) {
    return map->count ? slot_for(map, key)->value : NULL;
}

static void enlarge(DigestMap *map) {
    DigestMap old = *map;
    map->capacity = GREATER(2 * old.capacity, 64);
    map->slots = memory_new(map->capacity, sizeof *map->slots);
    for (size_t i = 0; i < old.capacity; i++)
        if (old.slots[i].value)
            *slot_for(map, old.slots[i].key) = old.slots[i];
    free(old.slots);
}

void digest_map_set(DigestMap *map, Digest key, void *value) {
    if (2 * map->count >= map->capacity)
        enlarge(map);
    struct DigestSlot *slot = slot_for(map, key);
    map->count += !slot->value;
    *slot = (struct DigestSlot){key, value};
}

void digest_map_free(DigestMap *map) {
    free(map->slots);
    *map = (DigestMap){0};
}
