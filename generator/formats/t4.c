/* T4 version 1.0.0, the autotuning community's format for results. */
#include "formats/recording.h"

static const char *const invalidities[STATUS_COUNT] = {
    [STATUS_OK] = "correct",           [STATUS_COMPILE_ERROR] = "compile",
    [STATUS_LAUNCH_ERROR] = "runtime", [STATUS_CRASH] = "runtime",
    [STATUS_TIMEOUT] = "timeout",      [STATUS_WRONG] = "correctness",
    [STATUS_OVERRUN] = "correctness",
};

static void add_measurement(json_t *list, const json_t *result, const char *key, const char *name,
                            const char *unit) {
    if (json_is_number(json_object_get(result, key)))
        json_array_append_new(list, json_pack("{ss sO ss}", "name", name, "value",
                                              json_object_get(result, key), "unit", unit));
}

static json_t *t4_result(const json_t *result, const char *objective) {
    Status status;
    status_parse(json_text_at(result, "status"), &status);
    json_t *measurements = json_array();
    add_measurement(measurements, result, "time_ms", "time", "ms");
    add_measurement(measurements, result, "energy_mj", "energy", "mJ");
    add_measurement(measurements, result, "registers", "registers", "");
    if (text_equal(objective, "function"))
        add_measurement(measurements, result, "score", "function", "");
    json_t *runtimes =
        status == STATUS_OK ? json_pack("[O]", json_object_get(result, "time_ms")) : json_array();
    return json_pack(
        "{sO s[s] s{sf so sf} ss si so}", "configuration", json_object_get(result, "config"),
        "objectives", objective, "times", "compilation_time", json_number_at(result, "compile_ms"),
        "runtimes", runtimes, "benchmark", json_number_at(result, "bench_ms"), "invalidity",
        invalidities[status], "correctness", status == STATUS_OK, "measurements", measurements);
}

json_t *t4_document(const json_t *results, const char *objective) {
    json_t *list = json_array();
    JSON_EACH(result, results)
        json_array_append_new(list, t4_result(result, objective));
    return json_pack("{ss s{ss} so}", "schema_version", "1.0.0", "metadata", "timeunit",
                     "milliseconds", "results", list);
}

static double milliseconds_in(const char *unit, double otherwise) {
    Strings units =
        STRINGS("s", "seconds", "ms", "milliseconds", "us", "microseconds", "ns", "nanoseconds");
    int position = strings_find(units, unit);
    return position < 0 ? otherwise : (const double[]){1e3, 1, 1e-3, 1e-6}[position / 2];
}

static Result read_result(const json_t *item, double scale) {
    const json_t *times = json_object_get(item, "times");
    const json_t *runtimes = json_object_get(times, "runtimes");
    Result result = {.compile_ms = scale * (json_number_at(times, "compilation_time") +
                                            json_number_at(times, "compilation"))};
    JSON_EACH(runtime, runtimes)
        result.bench_ms += scale * json_number_value(runtime);
    result.time_ms =
        json_array_size(runtimes) ? result.bench_ms / (double)json_array_size(runtimes) : 0;
    result.bench_ms = GREATER(result.bench_ms, scale * json_number_at(times, "benchmark"));
    JSON_EACH(measurement, json_object_get(item, "measurements"))
        if (text_equal(json_text_at(measurement, "name"), "time"))
            result.time_ms = json_number_at(measurement, "value") *
                             milliseconds_in(json_text_at(measurement, "unit"), scale);
    while (result.status < STATUS_COUNT &&
           !text_equal(invalidities[result.status], json_text_at(item, "invalidity")))
        result.status++;
    return result;
}

bool t4_read(Recording *recording, const json_t *document, Error *error) {
    double scale =
        milliseconds_in(json_text_at(json_object_get(document, "metadata"), "timeunit"), 1);
    JSON_EACH(item, json_object_get(document, "results")) {
        Result result = read_result(item, scale);
        if (text_equal(json_text_at(item, "invalidity"), "constraints"))
            continue; /* such a configuration is not in the space */
        if (result.status == STATUS_COUNT)
            return fail(error, ERROR_INPUT, "result %zu: '%s' is not an invalidity of T4",
                        item_index + 1, json_text_at(item, "invalidity"));
        if (!recording_add(recording, json_object_get(item, "configuration"), result, error))
            return fail_within(error, "result %zu: ", item_index + 1);
    }
    return true;
}
