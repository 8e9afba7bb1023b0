#include "formats/recording.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool position_of(Recording *recording, Parameter *parameter, Value value, uint16_t *position,
                        Error *error) {
    uint64_t parts[] = {POSITION(parameter, recording->parameters), value.kind,
                        value.kind == VALUE_TEXT   ? digest_number(value.text, strlen(value.text))
                        : value.kind == VALUE_FLAG ? value.flag
                                                   : (uint64_t)value.integer};
    Digest key = digest_of(parts, sizeof parts);
    size_t known = (size_t)digest_map_get(&recording->positions, key);
    if (!known && parameter->values.count == MAX_VALUES)
        return fail(error, ERROR_INPUT, "%s has more than %d values; is it really a parameter?",
                    parameter->name, MAX_VALUES);
    if (!known) {
        schema_set(&as_value, LIST_ADD(&recording->arena, &parameter->values), value,
                   &recording->arena);
        digest_map_set(&recording->positions, key, (void *)(known = parameter->values.count));
    }
    *position = (uint16_t)(known - 1);
    return true;
}

static bool read_config(Recording *recording, Settings settings, Config *config, Error *error) {
    if (settings.count == 0 || settings.count > MAX_PARAMETERS)
        return fail(error, ERROR_INPUT, "a configuration must have 1 to %d parameters",
                    MAX_PARAMETERS);
    for (size_t i = 0; !recording->count && i < settings.count; i++)
        LIST_ADD(&recording->arena, &recording->parameters)->name =
            arena_text(&recording->arena, settings.items[i].name);
    EACH(parameter, recording->parameters) {
        Value value = settings_get(settings, parameter->name);
        if (value.kind == VALUE_NONE)
            return fail(error, ERROR_INPUT, "there is no value for %s; every row needs one",
                        parameter->name);
        if (!position_of(recording, parameter, value,
                         &config->index[POSITION(parameter, recording->parameters)], error))
            return false;
    }
    return settings.count == recording->parameters.count ||
           fail(error, ERROR_INPUT, "this has a parameter that the first row lacks");
}

bool recording_add(Recording *recording, Settings config, Result result, Error *error) {
    Config row = {0};
    if (recording->count == RECORDING_MAX_ROWS)
        return fail(error, ERROR_INPUT, "a recording may have at most %d rows", RECORDING_MAX_ROWS);
    if (!read_config(recording, config, &row, error))
        return false;
    if (recording_find(recording, &row))
        return fail(error, ERROR_INPUT, "%s comes twice; keep one, or export one size at a time",
                    map_text(&recording->arena, TYPED(as_settings, &config)));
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

Findings recording_findings(const Recording *recording, Arena *arena) {
    Findings findings = {arena_new(arena, recording->count, sizeof(Finding)), recording->count};
    for (size_t row = 0; row < recording->count; row++)
        findings.items[row] =
            (Finding){config_settings(arena, &recording->parameters, &recording->configs[row]),
                      recording->results[row]};
    return findings;
}

typedef struct {
    Value value;
    size_t was;
} Sorted;

static int by_value(const void *left, const void *right) {
    Value a = ((const Sorted *)left)->value;
    Value b = ((const Sorted *)right)->value;
    if (value_is_number(a) && value_is_number(b))
        return (value_number(a) > value_number(b)) - (value_number(a) < value_number(b));
    SCOPED_ARENA(arena);
    return strverscmp(encode_line(&arena, TYPED(as_value, &a)),
                      encode_line(&arena, TYPED(as_value, &b)));
}

void recording_finish(Recording *recording) {
    for (size_t column = 0; column < recording->parameters.count; column++) {
        Values values = recording->parameters.items[column].values;
        Sorted *sorted = arena_new(&recording->arena, values.count, sizeof *sorted);
        uint16_t *now = arena_new(&recording->arena, values.count, sizeof *now);
        for (size_t i = 0; i < values.count; i++)
            sorted[i] = (Sorted){values.items[i], i};
        qsort(sorted, values.count, sizeof *sorted, by_value);
        for (size_t i = 0; i < values.count; i++) {
            values.items[i] = sorted[i].value;
            now[sorted[i].was] = (uint16_t)i;
        }
        for (size_t row = 0; row < recording->count; row++)
            recording->configs[row].index[column] = now[recording->configs[row].index[column]];
    }
    digest_map_free(&recording->rows);
    for (size_t row = 0; row < recording->count; row++)
        digest_map_set(&recording->rows, config_digest(&recording->configs[row]),
                       (void *)(row + 1));
}

void recording_free(Recording *recording) {
    free(recording->configs);
    free(recording->results);
    digest_map_free(&recording->positions);
    digest_map_free(&recording->rows);
    arena_free(&recording->arena);
}
