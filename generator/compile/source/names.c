#include "compile/source/names.h"

static Digest key_of(Token name) {
    return digest_of(name.start, (size_t)name.length);
}

void names_add(DigestMap *names, Token name, size_t position, Arena *arena) {
    NameEntry entry = {position, digest_map_get(names, key_of(name))};
    digest_map_set(names, key_of(name), arena_copy(arena, &entry, sizeof entry));
}

const NameEntry *names_find(const DigestMap *names, Token name) {
    return token_is_name(name) ? digest_map_get(names, key_of(name)) : NULL;
}

bool names_is_macro_call(const DigestMap *names, Declarations all, const Token *name) {
    if (!token_is(name[1], "("))
        return false;
    EACH_NAMED(entry, names, *name)
        if (all.items[entry->position].is_macro)
            return true;
    return false;
}
