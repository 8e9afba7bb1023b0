/* 128-bit content hashes, and a map keyed by them. */
#pragma once

#include "base/text.h"

typedef struct {
    char hex[33];
} Digest;

Digest digest_of(const void *data, size_t size);
Digest digest_of_text(const char *text);
/* Of the pieces and of where each ends, so that ("ab", "c") differs from ("a", "bc"). */
Digest digest_of_strings(Strings pieces);
bool digest_equal(Digest left, Digest right);
/* Takes up to 32 characters of `hex`, which may be NULL. */
Digest digest_parse(const char *hex);
uint64_t digest_number(const void *data, size_t size);

#define DIGEST(...) digest_of_strings(STRINGS(__VA_ARGS__))

/* Borrows its values, which are never NULL. */
typedef struct {
    struct DigestSlot *slots;
    size_t count;
    size_t capacity;
} DigestMap;

void *digest_map_get(const DigestMap *map, Digest key);
void digest_map_set(DigestMap *map, Digest key, void *value);
void digest_map_free(DigestMap *map);
