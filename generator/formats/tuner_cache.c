/* Kernel Tuner's cache files, which it appends to as it goes and closes only at the end. */
#include "formats/recording.h"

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

bool tuner_cache_read(Recording *recording, const json_t *document, Error *error) {
    const json_t *cache = json_object_get(document, "cache");
    JSON_EACH_KEY(key, cache) {
        const json_t *line = json_object_get(cache, key);
        const char *failure =
            json_text_at(line, json_object_get(line, "__error__") ? "__error__" : "time");
        if (text_equal(failure, "InvalidConfig"))
            continue;
        SCOPED_JSON *config = json_object();
        JSON_EACH(name, json_object_get(document, "tune_params_keys"))
            json_object_set(config, json_string_value(name),
                            json_object_get(line, json_string_value(name)));
        Result result = {
            .status = !failure[0]                                ? STATUS_OK
                      : text_starts_with(failure, "Compilation") ? STATUS_COMPILE_ERROR
                                                                 : STATUS_LAUNCH_ERROR,
            .time_ms = json_number_at(line, "time"),
            .compile_ms = json_number_at(line, "compile_time"),
            .bench_ms = json_number_at(line, "benchmark_time"),
        };
        if (!recording_add(recording, config, result, error))
            return fail_within(error, "entry \"%s\": ", key);
    }
    return true;
}
