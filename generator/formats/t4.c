/* T4 version 1.0.0, the autotuning community's format for results. */
#include "base/json.h"
#include "formats/formats.h"

#include <stdio.h>

static const char *const invalidities[STATUS_COUNT] = {
    [STATUS_OK] = "correct",           [STATUS_COMPILE_ERROR] = "compile",
    [STATUS_LAUNCH_ERROR] = "runtime", [STATUS_CRASH] = "runtime",
    [STATUS_TIMEOUT] = "timeout",      [STATUS_WRONG] = "correctness",
    [STATUS_OVERRUN] = "correctness",
};

static void add_measurement(json_t *list, const char *name, double value, const char *unit) {
    if (value != 0)
        json_array_append_new(list,
                              json_pack("{ss so ss}", "name", name, "value",
                                        json_encode(TYPED(as_measure, &value)), "unit", unit));
}

static json_t *t4_result(const Finding *finding, const char *objective) {
    const Result *result = &finding->result;
    json_t *measurements = json_array();
    add_measurement(measurements, "time", result->time_ms, "ms");
    add_measurement(measurements, "energy", result->energy_mj, "mJ");
    add_measurement(measurements, "registers", result->registers, "");
    add_measurement(measurements, "local_bytes", result->local_bytes, "B");
    add_measurement(measurements, "shared_bytes", result->shared_bytes, "B");
    add_measurement(measurements, "occupancy", result->occupancy, "");
    add_measurement(measurements, "function", text_equal(objective, "function") ? result->score : 0,
                    "");
    return json_pack("{so s[s] s{sf so sf} ss si so}", "configuration",
                     json_encode(TYPED(as_settings, &finding->config)), "objectives", objective,
                     "times", "compilation_time", result->compile_ms, "runtimes",
                     result->status == STATUS_OK ? json_pack("[f]", result->time_ms) : json_array(),
                     "benchmark", result->bench_ms, "invalidity", invalidities[result->status],
                     "correctness", result->status == STATUS_OK, "measurements", measurements);
}

void t4_print(Findings findings, const char *objective) {
    SCOPED_ARENA(arena);
    json_t *list = json_array();
    EACH(finding, findings)
        json_array_append_new(list, t4_result(finding, objective));
    SCOPED_JSON *document = json_pack("{ss s{ss} so}", "schema_version", "1.0.0", "metadata",
                                      "timeunit", "milliseconds", "results", list);
    puts(json_line(&arena, document));
}

static double milliseconds_in(const json_t *unit, double otherwise) {
    Strings units =
        STRINGS("s", "seconds", "ms", "milliseconds", "us", "microseconds", "ns", "nanoseconds");
    int position = json_is_string(unit) ? strings_find(units, json_string_value(unit)) : -1;
    return position < 0 ? otherwise : (const double[]){1e3, 1, 1e-3, 1e-6}[position / 2];
}

/* T4 makes each of these times optional. */
static void read_times(const json_t *item, double scale, Result *result) {
    const json_t *times = json_object_get(item, "times");
    const json_t *runtimes = json_object_get(times, "runtimes");
    result->compile_ms = scale * (json_number_value(json_object_get(times, "compilation_time")) +
                                  json_number_value(json_object_get(times, "compilation")));
    JSON_EACH(runtime, runtimes)
        result->bench_ms += scale * json_number_value(runtime);
    result->time_ms =
        json_array_size(runtimes) ? result->bench_ms / (double)json_array_size(runtimes) : 0;
    result->bench_ms =
        GREATER(result->bench_ms, scale * json_number_value(json_object_get(times, "benchmark")));
    JSON_EACH(measurement, json_object_get(item, "measurements"))
        if (value_equal(json_plain(json_object_get(measurement, "name")), TEXT_VALUE("time")))
            result->time_ms = json_number_value(json_object_get(measurement, "value")) *
                              milliseconds_in(json_object_get(measurement, "unit"), scale);
}

typedef struct {
    const char *invalidity;
    Settings configuration;
} Item;

static const Schema as_item =
    RECORD(Item,
    FIELD(Item, invalidity, &as_text),
    FIELD(Item, configuration, &as_settings));

static bool read_item(Recording *recording, const json_t *object, double scale, Error *error) {
    SCOPED_ARENA(arena);
    Item item = {0};
    Result result = {0};
    if (!json_decode(object, &as_item, &item, &arena, error))
        return false;
    if (text_equal(item.invalidity, "constraints"))
        return true; /* such a configuration is not in the space */
    while (!text_equal(invalidities[result.status], item.invalidity))
        if (++result.status == STATUS_COUNT)
            return fail(error, ERROR_INPUT, "'%s' is not an invalidity of T4", item.invalidity);
    read_times(object, scale, &result);
    return recording_add(recording, item.configuration, result, error);
}

bool t4_read(Recording *recording, const json_t *document, Error *error) {
    double scale =
        milliseconds_in(json_object_get(json_object_get(document, "metadata"), "timeunit"), 1);
    JSON_EACH(item, json_object_get(document, "results"))
        if (!read_item(recording, item, scale, error))
            return fail_within(error, "result %zu: ", item_index + 1);
    return true;
}
