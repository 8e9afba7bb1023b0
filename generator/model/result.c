#include "model/result.h"

#include <stdarg.h>
#include <stdio.h>

static const char *const status_names[STATUS_COUNT] = {
    "ok", "compile_error", "launch_error", "crash", "timeout", "wrong", "overrun"};

#define FIGURE(name)                                                                               \
    { #name, offsetof(Result, name) }
static const struct {
    const char *name;
    size_t offset;
} figures[] = {
    FIGURE(time_ms),   FIGURE(spread_ms),  FIGURE(samples),     FIGURE(energy_mj),
    FIGURE(score),     FIGURE(compile_ms), FIGURE(bench_ms),    FIGURE(at_s),
    FIGURE(timeout_s), FIGURE(registers),  FIGURE(local_bytes), FIGURE(shared_bytes),
    FIGURE(occupancy), FIGURE(block_x),    FIGURE(block_y),     FIGURE(threads),
    FIGURE(blocks),
};

const char *status_name(Status status) {
    return status_names[status];
}

bool status_parse(const char *name, Status *status) {
    for (*status = STATUS_OK; *status < STATUS_COUNT; ++*status)
        if (text_equal(name, status_names[*status]))
            return true;
    *status = STATUS_CRASH;
    return false;
}

void result_set_failure(Result *result, Arena *arena, Status status, const char *pattern, ...) {
    char message[4096];
    va_list values;
    va_start(values, pattern);
    vsnprintf(message, sizeof message, pattern, values);
    va_end(values);
    result->status = status;
    result->message = arena_text(arena, message);
    result->time_ms = result->spread_ms = result->score = 0;
}

void run_apply_rejections(const json_t *run, const json_t *results) {
    JSON_EACH(rejection, json_object_get(run, "rejections"))
        JSON_EACH(result, results)
            if (json_equal(json_object_get(result, "config"),
                           json_object_get(rejection, "config"))) {
                json_object_update(result, rejection);
                json_object_set(result, "time_ms", json_null());
            }
}

static json_t *figure_to_json(double value) {
    bool whole = value > -1e15 && value < 1e15 && value == (double)(int64_t)value;
    return whole ? json_integer((int64_t)value) : json_measured(value);
}

json_t *result_to_json(const Result *result) {
    json_t *object = json_pack("{ss sn}", "status", status_name(result->status), "time_ms");
    for (size_t i = 0; i < COUNT_OF(figures); i++) {
        double value = *(const double *)((const char *)result + figures[i].offset);
        if (value != 0)
            json_object_set_new(object, figures[i].name, figure_to_json(value));
    }
    if (result->message)
        json_object_set_new(object, "message", json_from_text(result->message));
    return object;
}

Result result_from_json(const json_t *object, Arena *arena) {
    Result result = {0};
    status_parse(json_text_at(object, "status"), &result.status);
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        *(double *)((char *)&result + figures[i].offset) = json_number_at(object, figures[i].name);
    if (json_object_get(object, "message"))
        result.message = arena_text(arena, json_text_at(object, "message"));
    return result;
}
