#include "base/json.h"

#include <stdio.h>
#include <stdlib.h>

char *encode_line(Arena *arena, Typed typed) {
    SCOPED_JSON *value = json_encode(typed);
    return json_line(arena, value);
}

char *encode_quickly(Arena *arena, Typed typed) {
    SCOPED_JSON *value = json_encode(typed);
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_COMPACT);
    char *kept = arena_text(arena, text);
    free(text);
    return kept;
}

bool decode_text(const char *text, const Schema *schema, void *data, Arena *arena, Error *error) {
    SCOPED_JSON *value = json_parse_text(text, "line", error);
    return value && json_decode(value, schema, data, arena, error);
}

bool decode_file(const char *path, const Schema *schema, void *data, Arena *arena, Error *error) {
    SCOPED_JSON *value = json_read_file(path, error);
    return value &&
           (json_decode(value, schema, data, arena, error) || fail_within(error, "%s: ", path));
}

void print_json(Typed typed) {
    SCOPED_ARENA(arena);
    puts(encode_line(&arena, typed));
}

Digest typed_digest(Typed typed) {
    SCOPED_ARENA(arena);
    return digest_of_text(encode_quickly(&arena, typed));
}

bool typed_equal(const Schema *schema, const void *left, const void *right) {
    return digest_equal(typed_digest((Typed){schema, left}), typed_digest((Typed){schema, right}));
}

const char *value_text(Arena *arena, Value value) {
    return value.kind == VALUE_TEXT ? value.text : encode_line(arena, TYPED(as_value, &value));
}

char *map_text(Arena *arena, Typed map) {
    SCOPED_BUFFER(text);
    for (size_t i = 0; i < schema_count(map); i++) {
        Typed item = schema_item(map, i);
        buffer_format(&text, "%s%s=%s", i ? " " : "", *(const char *const *)item.data,
                      value_text(arena, schema_get(field_of(&item.schema->fields[1], item.data))));
    }
    return buffer_finish(&text, arena);
}
