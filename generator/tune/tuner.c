#include "tune/tuner.h"

#include <stdlib.h>

enum { MAX_RETRIES = 3 };

static bool greet_devices(Tuner *tuner, Error *error) {
    for (Device *device = tuner->devices; device < tuner->devices + tuner->device_count; device++) {
        if (!device_greet(device, error))
            return false;
        const json_t *facts = json_object_get(device->description, "facts");
        if (tuner->gpu && !json_equal(facts, tuner->gpu))
            return fail(error, ERROR_INPUT,
                        "device %d is a %s, but the first is a %s; tune one model at a time",
                        device->ordinal, json_text_at(facts, "name"),
                        json_text_at(tuner->gpu, "name"));
        tuner->gpu = facts;
    }
    return true;
}

bool tuner_open(Tuner *tuner, const Job *job, Pool *pool, const TunerOptions *options,
                Error *error) {
    double start = process_clock();
    const DeviceChoice *choice = &options->devices;
    *tuner = (Tuner){job, pool, *options, .target = {choice->kind, options->nvcc}};
    for (size_t i = 0; i < choice->count; i++)
        if (!device_start(&tuner->devices[tuner->device_count++], job, choice->kind,
                          choice->ordinals[i], error))
            return false;
    /* The compiler loads while the driver does. A missing GPU is the more useful complaint. */
    Error no_compiler;
    tuner->compiler =
        toolchain_version(pool->toolchain, target_compiler(tuner->target), &no_compiler);
    if (!greet_devices(tuner, error))
        return false;
    if (!tuner->compiler)
        return fail(error, no_compiler.kind, "%s", no_compiler.message);
    tuner->target.arch = json_text_at(tuner->gpu, "arch");
    tuner->store = store_open(options->store, error);
    tuner->profile.starting = process_clock() - start;
    return tuner->store != NULL;
}

void tuner_close(Tuner *tuner) {
    while (tuner->device_count)
        device_stop(&tuner->devices[--tuner->device_count]);
    store_close(tuner->store);
    tuner->store = NULL;
}

void tuner_poll(Tuner *tuner, double seconds) {
    Worker **workers = memory_new(tuner->pool->seat_count + tuner->device_count, sizeof(Worker *));
    size_t count = pool_workers(tuner->pool, workers);
    for (size_t i = 0; i < tuner->device_count; i++)
        workers[count++] = &tuner->devices[i].worker;
    worker_poll(workers, count, seconds);
    free(workers);
}

static Device *first_sound_device(Tuner *tuner) {
    for (size_t i = 0; i < tuner->device_count; i++)
        if (tuner->devices[i].state != DEVICE_LOST)
            return &tuner->devices[i];
    return NULL;
}

Outcome tuner_collect(Tuner *tuner, Device *device, json_t **result, Error *error) {
    Outcome outcome = device->worker.ready ? device_collect(device, result, error) : OUTCOME_NONE;
    if (outcome == OUTCOME_ERROR && device->state == DEVICE_LOST && first_sound_device(tuner)) {
        error_warn("%s:%d is lost, and the other devices take over its work: %s", device->kind,
                   device->ordinal, error->message);
        return OUTCOME_RETRY;
    }
    if (outcome == OUTCOME_RESULT && json_object_get(*result, "warning") && !tuner->warned) {
        error_warn("%s; the samples that it may have affected are taken again",
                   json_text_at(*result, "warning"));
        tuner->warned = true;
    }
    return outcome;
}

json_t *tuner_request(const Tuner *tuner, const Variant *variant, Sampling sampling) {
    return json_pack("{so sf sf sI}", "variant", variant_to_json(variant), "timeout",
                     tuner->options.timeout, "rival_ms", sampling.rival_ms, "samples",
                     (json_int_t)sampling.exactly);
}

bool tuner_run(Tuner *tuner, json_t *problem, const json_t *request, Result *result, Arena *arena,
               Error *error) {
    SCOPED_JSON *reply = NULL;
    bool sent = false;
    for (int retries = 0; retries < MAX_RETRIES;) {
        Device *device = first_sound_device(tuner);
        if (!sent && (sent = device_ready(device, problem)))
            device_run(device, request);
        worker_poll((Worker *[]){&device->worker}, 1, 1);
        Outcome outcome =
            process_check(error) ? tuner_collect(tuner, device, &reply, error) : OUTCOME_ERROR;
        if (outcome == OUTCOME_RESULT)
            *result = result_from_json(reply, arena);
        if (outcome == OUTCOME_RESULT || outcome == OUTCOME_ERROR)
            return outcome == OUTCOME_RESULT;
        sent &= outcome != OUTCOME_RETRY;
        retries += outcome == OUTCOME_RETRY;
    }
    return fail(error, ERROR_MISSING,
                "the device's worker keeps being killed; is there enough memory?");
}
