#include "base/json.h"

#include "base/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

json_t *json_parse_text(const char *text, const char *path, Error *error) {
    json_error_t problem;
    json_t *value = json_loads(text, 0, &problem);
    if (!value)
        error_set(error, ERROR_INPUT, "%s:%d: not valid JSON: %s", path, problem.line,
                  problem.text);
    return value;
}

json_t *json_read_file(const char *path, Error *error) {
    SCOPED_BUFFER(text);
    return file_read_text(path, &text, error) ? json_parse_text(text.data, path, error) : NULL;
}

static bool reads_back(const char *text, const json_t *value) {
    SCOPED_JSON *again = json_loads(text, JSON_DECODE_ANY, NULL);
    return json_equal(again, value);
}

char *json_line(Arena *arena, const json_t *value) {
    size_t flags = JSON_ENCODE_ANY | JSON_SORT_KEYS;
    char *text = json_dumps(value, flags | JSON_REAL_PRECISION(15));
    if (!reads_back(text, value)) {
        free(text);
        text = json_dumps(value, flags);
    }
    char *line = arena_text(arena, text ? text : "null");
    free(text);
    return line;
}

json_t *json_from_text(const char *text) {
    SCOPED_ARENA(arena);
    char *valid = arena_text(&arena, text);
    text_make_valid(valid);
    return json_string(valid);
}

json_t *json_measured(double value) {
    char digits[32];
    snprintf(digits, sizeof digits, "%.6g", value);
    return isfinite(value) ? json_real(strtod(digits, NULL)) : json_null();
}

const char *json_text_at(const json_t *object, const char *key) {
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

double json_number_at(const json_t *object, const char *key) {
    return json_number_value(json_object_get(object, key));
}

int64_t json_integer_at(const json_t *object, const char *key) {
    return json_integer_value(json_object_get(object, key));
}

bool json_flag_at(const json_t *object, const char *key) {
    return json_is_true(json_object_get(object, key));
}

Strings json_strings_at(Arena *arena, const json_t *object, const char *key) {
    Strings list = {0};
    JSON_EACH(item, json_object_get(object, key))
        strings_add(&list, arena, json_string_value(item));
    return list;
}

json_t *json_from_strings(Strings list) {
    json_t *array = json_array();
    for (size_t i = 0; i < list.count; i++)
        json_array_append_new(array, json_from_text(list.items[i]));
    return array;
}

Digest json_digest(const json_t *value) {
    char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_SORT_KEYS | JSON_COMPACT);
    Digest digest = digest_of_text(text ? text : "");
    free(text);
    return digest;
}

char *json_pairs(Arena *arena, const json_t *object) {
    SCOPED_BUFFER(text);
    JSON_EACH_KEY(key, object) {
        const json_t *value = json_object_get(object, key);
        buffer_separate(&text, " ");
        buffer_format(&text, "%s=%s", key,
                      json_is_string(value) ? json_string_value(value) : json_line(arena, value));
    }
    return buffer_finish(&text, arena);
}
