/* Kernel Tuner's cache files, which it appends to as it goes and closes only at the end. */
#include "base/json.h"
#include "formats/formats.h"

#include <string.h>

json_t *tuner_cache_repair(const char *text) {
    const char *end = strstr(text, "\"cache\"") ? text + strlen(text) : text;
    for (int attempt = 0; attempt < 2 && end > text;
         attempt++) { /* the last line may be cut short */
        while (end > text && strchr(", \t\n", end[-1]))
            end--;
        SCOPED_BUFFER(closed);
        buffer_add(&closed, text, (size_t)(end - text));
        buffer_put(&closed, "}}");
        json_t *document = json_loads(closed.data, 0, NULL);
        if (document)
            return document;
        while (end > text && end[-1] != '\n')
            end--;
    }
    return NULL;
}

static bool read_line(Recording *recording, Strings names, const json_t *line, Error *error) {
    SCOPED_ARENA(arena);
    const char *failure = json_string_value(json_object_get(line, "__error__"));
    /* Older releases put the failure in place of the objective, whatever that is. */
    JSON_EACH_KEY(key, line) {
        const char *text = json_string_value(json_object_get(line, key));
        if (!failure && text && strings_find(names, key) < 0 &&
            (text_equal(key, "time") || text_ends_with(text, "Config")))
            failure = text;
    }
    Settings config = {0};
    EACH(name, names)
        *LIST_ADD(&arena, &config) = (Setting){*name, json_plain(json_object_get(line, *name))};
    Result result = {
        .status = !failure && !json_is_null(json_object_get(line, "time")) ? STATUS_OK
                  : !failure                                               ? STATUS_LAUNCH_ERROR
                  : text_starts_with(failure, "Compilation")               ? STATUS_COMPILE_ERROR
                                                                           : STATUS_LAUNCH_ERROR,
        .time_ms = json_number_value(json_object_get(line, "time")),
        .compile_ms = json_number_value(json_object_get(line, "compile_time")),
        .bench_ms = json_number_value(json_object_get(line, "benchmark_time")),
    };
    return text_equal(failure, "InvalidConfig") || recording_add(recording, config, result, error);
}

bool tuner_cache_read(Recording *recording, const json_t *document, Error *error) {
    const json_t *cache = json_object_get(document, "cache");
    Strings names = {0};
    if (!json_decode(json_object_get(document, "tune_params_keys"), &as_strings, &names,
                     &recording->arena, error))
        return fail_within(error, "`tune_params_keys`: ");
    JSON_EACH_KEY(key, cache)
        if (!read_line(recording, names, json_object_get(cache, key), error))
            return fail_within(error, "entry \"%s\": ", key);
    return true;
}
