#include "device/device.h"

#include <signal.h>
#include <string.h>
#include <unistd.h>

static bool spawn(Device *device, Error *error) {
    device->loaded = (Digest){0};
    device->state = worker_start(&device->worker, device_service, device, error) ? DEVICE_STARTING
                                                                                 : DEVICE_LOST;
    return device->state == DEVICE_STARTING;
}

bool device_start(Device *device, const Job *job, const char *kind, int ordinal, Error *error) {
    *device =
        (Device){job, kind, ordinal, .datasets = {process_memory_file(), process_memory_file()}};
    return spawn(device, error);
}

void device_stop(Device *device) {
    worker_stop(&device->worker);
    close(device->datasets[0]);
    close(device->datasets[1]);
    json_decref(device->description);
    json_decref(device->verdict);
}

bool device_greet(Device *device, Error *error) {
    json_t *unused = NULL;
    while (device->state == DEVICE_STARTING && process_check(error)) {
        worker_poll((Worker *[]){&device->worker}, 1, 1);
        if (device->worker.ready)
            device_collect(device, &unused, error);
    }
    return device->state == DEVICE_IDLE;
}

json_t *device_probe(const char *kind, int ordinal, Error *error) {
    SCOPED(device_stop) Device device = {0};
    return device_start(&device, NULL, kind, ordinal, error) && device_greet(&device, error)
               ? json_incref(device.description)
               : NULL;
}

static void send(Device *device, DeviceState state, const json_t *request) {
    device->state = state;
    device->since = process_clock();
    device->timeout = json_number_at(request, "timeout");
    channel_send(device->worker.channel, request); /* a dead worker shows up in the next poll */
}

bool device_ready(Device *device, json_t *problem) {
    Digest key = digest_parse(json_text_at(problem, "key"));
    if (device->state == DEVICE_IDLE && !digest_equal(key, device->loaded)) {
        device->loaded = key;
        send(device, DEVICE_LOADING, problem);
    }
    return device->state == DEVICE_IDLE;
}

void device_run(Device *device, const json_t *request) {
    send(device, DEVICE_RUNNING, request);
}

static Outcome lose(Device *device) {
    worker_stop(&device->worker);
    device->state = DEVICE_LOST;
    return OUTCOME_ERROR;
}

static json_t *verdict_on_death(const Device *device, int signal) {
    SCOPED_ARENA(arena);
    Result result = {.bench_ms = 1e3 * (process_clock() - device->since),
                     .timeout_s = signal == SIGALRM ? device->timeout : 0};
    if (signal == SIGALRM)
        result_set_failure(&result, &arena, STATUS_TIMEOUT,
                           "still running after %g s; if that is expected, raise --timeout",
                           device->timeout);
    else
        result_set_failure(&result, &arena, STATUS_CRASH, "%s",
                           signal == SIGILL ? "a trap or a misaligned address"
                           : signal > 0     ? strsignal(signal)
                                            : "it ended the process");
    return result_to_json(&result);
}

static Outcome on_death(Device *device, Error *error) {
    int signal = worker_stop(&device->worker) - ERROR_SIGNAL;
    const char *cause = signal > 0 ? strsignal(signal) : "it exited";
    if (device->state == DEVICE_STARTING ||
        (device->state == DEVICE_LOADING && signal == SIGKILL)) {
        error_set(error, ERROR_MISSING,
                  "the worker of %s:%d died while getting ready (%s); is there enough memory?",
                  device->kind, device->ordinal, cause);
        return lose(device);
    }
    if (device->state == DEVICE_LOADING) {
        error_set(error, ERROR_CHECK,
                  signal == SIGALRM
                      ? "the reference kernel or baseline did not finish (%s); raise --timeout"
                      : "the reference or `init` crashed (%s); check its parameters against `args`",
                  cause);
        return OUTCOME_ERROR;
    }
    if (device->state == DEVICE_RUNNING && signal != SIGKILL)
        device->verdict = verdict_on_death(device, signal);
    return !spawn(device, error) ? OUTCOME_ERROR : device->verdict ? OUTCOME_NONE : OUTCOME_RETRY;
}

static Outcome on_greeting(Device *device, json_t *description, json_t **result) {
    if (!device->description)
        device->description = json_incref(description);
    *result = device->verdict;
    device->verdict = NULL;
    return *result ? OUTCOME_RESULT : OUTCOME_NONE;
}

/* A crash poisons the process. So may an overrun on the host device, which shares its heap. */
static Outcome on_result(Device *device, json_t *reply, json_t **result, Error *error) {
    Status status;
    status_parse(json_text_at(reply, "status"), &status);
    if (status == STATUS_OVERRUN)
        device->loaded = (Digest){0};
    if (status != STATUS_CRASH && (status != STATUS_OVERRUN || !text_equal(device->kind, "host"))) {
        *result = json_incref(reply);
        return OUTCOME_RESULT;
    }
    worker_stop(&device->worker);
    device->verdict = json_incref(reply);
    return spawn(device, error) ? OUTCOME_NONE : OUTCOME_ERROR;
}

Outcome device_collect(Device *device, json_t **result, Error *error) {
    SCOPED_JSON *reply = channel_receive(device->worker.channel);
    DeviceState state = device->state;
    device->worker.ready = false;
    device->busy_seconds += state == DEVICE_RUNNING ? process_clock() - device->since : 0;
    if (!reply)
        return on_death(device, error);
    if (json_object_get(reply, "error")) {
        error_set(error, (int)json_integer_at(reply, "kind"), "%s", json_text_at(reply, "error"));
        return error->kind == ERROR_MISSING ? lose(device) : OUTCOME_ERROR;
    }
    device->state = DEVICE_IDLE;
    if (state == DEVICE_STARTING)
        return on_greeting(device, reply, result);
    if (state == DEVICE_RUNNING)
        return on_result(device, reply, result, error);
    device->reference_ms = json_number_at(reply, "reference_ms");
    device->load_seconds += process_clock() - device->since;
    return OUTCOME_NONE;
}
