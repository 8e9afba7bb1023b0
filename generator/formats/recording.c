#include "formats/recording.h"

#include "base/file.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool position_of(Recording *recording, const char *name, json_t *value, uint16_t *position,
                        Error *error) {
    char text[64];
    SCOPED_ARENA(arena);
    json_t *values = json_object_get(recording->values, name);
    json_t *positions = json_object_get(recording->positions, name);
    snprintf(text, sizeof text, "%lld", json_integer_value(value));
    const char *key = json_is_integer(value) ? text : json_line(&arena, value);
    if (!json_object_get(positions, key)) {
        if (json_array_size(values) == MAX_VALUES)
            return fail(error, ERROR_INPUT, "%s has more than %d values; is it really a parameter?",
                        name, MAX_VALUES);
        json_object_set_new(positions, key, json_integer((json_int_t)json_array_size(values)));
        json_array_append(values, value);
    }
    *position = (uint16_t)json_integer_at(positions, key);
    return true;
}

static bool read_config(Recording *recording, const json_t *object, Config *config, Error *error) {
    if (json_object_size(object) == 0 || json_object_size(object) > MAX_PARAMETERS)
        return fail(error, ERROR_INPUT, "a configuration must have 1 to %d parameters",
                    MAX_PARAMETERS);
    JSON_EACH_KEY(name, recording->count ? NULL : object) {
        json_object_set_new(recording->values, name, json_array());
        json_object_set_new(recording->positions, name, json_object());
    }
    size_t count = 0;
    JSON_EACH_KEY(name, recording->values) {
        json_t *value = json_object_get(object, name);
        if (!value || json_is_null(value))
            return fail(error, ERROR_INPUT, "there is no value for %s; every row needs one", name);
        if (!position_of(recording, name, value, &config->index[count++], error))
            return false;
    }
    return count == json_object_size(object) ||
           fail(error, ERROR_INPUT, "this has a parameter that the first row lacks");
}

bool recording_add(Recording *recording, const json_t *config, Result result, Error *error) {
    Config row = {0};
    if (recording->count == RECORDING_MAX_ROWS)
        return fail(error, ERROR_INPUT, "a recording may have at most %d rows", RECORDING_MAX_ROWS);
    if (!read_config(recording, config, &row, error))
        return false;
    if (recording_find(recording, &row))
        return fail(error, ERROR_INPUT, "%s comes twice; keep one, or export one size at a time",
                    json_pairs(&recording->arena, config));
    if (result.status == STATUS_OK && !(result.time_ms > 0 && isfinite(result.time_ms)))
        return fail(error, ERROR_INPUT, "a result that passed needs a time above 0");
    result.score = result.time_ms = result.status == STATUS_OK ? result.time_ms : 0;
    recording->configs = memory_grow(recording->configs, recording->count, sizeof row);
    recording->results = memory_grow(recording->results, recording->count, sizeof result);
    recording->configs[recording->count] = row;
    recording->results[recording->count++] = result;
    digest_map_set(&recording->rows, config_digest(&row), (void *)recording->count);
    return true;
}

const Result *recording_find(const Recording *recording, const Config *config) {
    size_t row = (size_t)digest_map_get(&recording->rows, config_digest(config));
    return row ? &recording->results[row - 1] : NULL;
}

static int by_value(const void *left, const void *right) {
    const json_t *a = *(const json_t *const *)left;
    const json_t *b = *(const json_t *const *)right;
    if (json_is_number(a) && json_is_number(b))
        return (json_number_value(a) > json_number_value(b)) -
               (json_number_value(a) < json_number_value(b));
    SCOPED_ARENA(arena);
    return strverscmp(json_line(&arena, a), json_line(&arena, b));
}

/* Sorts each parameter's values, so that the order of the rows has no effect on a search. */
static void finish(Recording *recording) {
    JSON_EACH_KEY(name, recording->values) {
        json_t *values = json_object_get(recording->values, name);
        size_t count = json_array_size(values);
        struct {
            json_t *value;
            size_t was;
        } *sorted = arena_new(&recording->arena, count, sizeof *sorted);
        uint16_t *now = arena_new(&recording->arena, count, sizeof *now);
        JSON_EACH(value, values) {
            sorted[value_index].value = json_incref(value);
            sorted[value_index].was = value_index;
        }
        qsort(sorted, count, sizeof *sorted, by_value);
        for (size_t i = 0; i < count; i++) {
            json_array_set_new(values, i, sorted[i].value);
            now[sorted[i].was] = (uint16_t)i;
        }
        size_t column = recording->parameters.count++;
        recording->parameters.items[column] = (Parameter){name, values, count};
        for (size_t row = 0; row < recording->count; row++)
            recording->configs[row].index[column] = now[recording->configs[row].index[column]];
    }
    digest_map_free(&recording->rows);
    for (size_t row = 0; row < recording->count; row++)
        digest_map_set(&recording->rows, config_digest(&recording->configs[row]),
                       (void *)(row + 1));
}

static bool read_json(Recording *recording, const char *text, const char *path, Error *error) {
    SCOPED_JSON *document = json_parse_text(text, path, error);
    if (!document && !(document = tuner_cache_repair(text)))
        return false;
    bool is_cache = json_is_object(json_object_get(document, "cache"));
    if (!is_cache && !json_is_array(json_object_get(document, "results")))
        return fail(error, ERROR_INPUT,
                    "%s is neither T4 (with \"results\") nor a Kernel Tuner cache (with \"cache\")",
                    path);
    return (is_cache ? tuner_cache_read : t4_read)(recording, document, error) ||
           fail_within(error, "%s: ", path);
}

bool recording_read(Recording *recording, const char *path, Error *error) {
    SCOPED_BUFFER(text);
    *recording = (Recording){.values = json_object(), .positions = json_object()};
    if (!file_read_text(path, &text, error))
        return false;
    bool is_json = text.data[strspn(text.data, " \t\n")] == '{';
    if (!(is_json ? read_json : csv_read)(recording, text.data, path, error))
        return false;
    finish(recording);
    return recording->count || fail(error, ERROR_INPUT, "%s holds no results", path);
}

void recording_free(Recording *recording) {
    free(recording->configs);
    free(recording->results);
    json_decref(recording->values);
    json_decref(recording->positions);
    digest_map_free(&recording->rows);
    arena_free(&recording->arena);
}
