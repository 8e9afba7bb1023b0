#include "model/result.h"

#include <stdlib.h>

static const char *const status_names[] = {"ok",      "compile_error", "launch_error", "crash",
                                           "timeout", "wrong",         "overrun",      NULL};
const Schema as_status = CHOICE(status_names);

#define FIGURE(name) FIELD(Result, name, &as_measure, OPTIONAL)

static const Schema as_miss =
    RECORD(Miss,
    FIELD(Miss, output, &as_text),
    FIELD(Miss, error, &as_measure),
    FIELD(Miss, rel, &as_measure),
    FIELD(Miss, abs, &as_measure),
    FIELD(Miss, norm, &as_measure),
    FIELD(Miss, share, &as_measure),
    FIELD(Miss, close, &as_flag, OPTIONAL));

const Schema as_result = RECORD(Result,
    FIELD(Result, status, &as_status),
    FIELD(Result, message, &as_text, OPTIONAL),
    FIELD(Result, time_ms, &as_measure, NULLABLE),
    FIGURE(spread_ms),
    FIGURE(samples),
    FIGURE(host_ms),
    FIGURE(energy_mj),
    FIGURE(score),
    FIGURE(compile_ms),
    FIGURE(bench_ms),
    FIGURE(at_s),
    FIGURE(timeout_s),
    FIGURE(registers),
    FIGURE(local_bytes),
    FIGURE(shared_bytes),
    FIGURE(occupancy),
    FIGURE(block_x),
    FIGURE(block_y),
    FIGURE(threads),
    FIGURE(blocks),
    FIELD(Result, miss, POINTER_TO(&as_miss), OPTIONAL),
    FIELD(Result, transient, &as_flag, OPTIONAL));

const Schema as_finding =
    RECORD(Finding,
    FIELD(Finding, config, &as_settings),
    FIELD(Finding, result, &as_result, FLAT),
    FIELD(Finding, specialized, &as_strings, OPTIONAL));

static const Schema as_stalls = MAP(Stall, share, &as_measure);

const Schema as_counters = RECORD(Counters,
    FIELD(Counters, config, &as_settings),
    FIELD(Counters, time_ms, &as_measure),
    FIELD(Counters, compute, &as_measure),
    FIELD(Counters, memory, &as_measure),
    FIELD(Counters, dram, &as_measure),
    FIELD(Counters, l1_hits, &as_measure),
    FIELD(Counters, l2_hits, &as_measure),
    FIELD(Counters, occupancy, &as_measure),
    FIELD(Counters, bank_conflicts, &as_measure),
    FIELD(Counters, stalls, &as_stalls));

static int by_time_and_energy(const void *left, const void *right) {
    const Result *a = &((const Finding *)left)->result;
    const Result *b = &((const Finding *)right)->result;
    double gap = a->time_ms != b->time_ms ? a->time_ms - b->time_ms : a->energy_mj - b->energy_mj;
    return (gap > 0) - (gap < 0);
}

Findings findings_front(Findings findings, Arena *arena) {
    Findings front = {0};
    size_t kept = 0;
    EACH(finding, findings)
        if (finding->result.status == STATUS_OK && finding->result.energy_mj > 0)
            *LIST_ADD(arena, &front) = *finding;
    if (front.count)
        qsort(front.items, front.count, sizeof(Finding), by_time_and_energy);
    EACH(finding, front)
        if (!kept || finding->result.energy_mj < front.items[kept - 1].result.energy_mj)
            front.items[kept++] = *finding;
    return (Findings){front.items, kept};
}

const char *status_name(Status status) {
    return status_names[status];
}

void result_set_failure(Result *result, Arena *arena, Status status, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    result->message = arena_vformat(arena, pattern, values);
    va_end(values);
    result->status = status;
    result->time_ms = result->spread_ms = result->score = 0;
}

double *result_figure(Result *result, const char *name) {
    for (const Field *field = as_result.fields; field->name; field++)
        if (field->schema == &as_measure && text_equal(field->name, name))
            return (double *)field_of(field, result).data;
    return NULL;
}

void result_round(Result *result) {
    for (const Field *field = as_result.fields; field->name; field++) {
        double *figure = (double *)field_of(field, result).data;
        if (field->schema == &as_measure && *figure != (double)(int64_t)*figure)
            *figure = round_to_digits(*figure, MEASURE_DIGITS);
    }
}
