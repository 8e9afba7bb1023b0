#include "tune/rig.h"

#include <stdlib.h>

enum { MAX_ATTEMPTS = 3 };

static bool greet_devices(Rig *rig, Error *error) {
    rig->hardware = &rig->devices[0].hardware;
    for (Device *device = rig->devices; device < rig->devices + rig->device_count; device++) {
        if (!device_greet(device, error))
            return false;
        if (!gpu_equal(&device->hardware.facts, &rig->hardware->facts))
            return fail(error, ERROR_INPUT,
                        "device %d is a %s, but the first is a %s; tune one model at a time",
                        device->ordinal, device->hardware.facts.name, rig->hardware->facts.name);
    }
    return true;
}

bool rig_open(Rig *rig, const Job *job, Pool *pool, const RigOptions *options, Error *error) {
    double start = process_clock();
    const DeviceChoice *choice = &options->devices;
    *rig = (Rig){job, pool, *options, .target = {choice->kind, options->nvcc}};
    for (size_t i = 0; i < choice->count; i++) {
        rig->devices[i] = (Device){job, choice->kind, choice->ordinals[i], options->limits};
        if (!device_start(&rig->devices[rig->device_count++], error))
            return false;
    }
    /* The compiler loads while the driver does. A missing GPU is the more useful complaint. */
    Error no_compiler;
    rig->compiler = toolchain_version(pool->toolchain, target_compiler(rig->target), &no_compiler);
    if (!greet_devices(rig, error))
        return false;
    if (!rig->compiler)
        return fail(error, no_compiler.kind, "%s", no_compiler.message);
    rig->target.arch = rig->hardware->facts.arch;
    rig->store = store_open(options->store, error);
    rig->profile.starting = process_clock() - start;
    return rig->store != NULL;
}

void rig_close(Rig *rig) {
    while (rig->device_count)
        device_stop(&rig->devices[--rig->device_count]);
    store_close(rig->store);
    rig->store = NULL;
}

/* The link that points to the task; for NULL, the last one. */
static Task **link_to(Task **link, const Task *task) {
    while (*link != task)
        link = &(*link)->next;
    return link;
}

void rig_submit(Rig *rig, Task *task) {
    *task = (Task){task->variant, task->sampling};
    *link_to(&rig->queue, NULL) = task;
}

bool rig_withdraw(Rig *rig, const Task *task) {
    if (!task->device)
        *link_to(&rig->queue, task) = task->next;
    return !task->device;
}

Task *rig_take(Rig *rig) {
    Task *task = rig->finished;
    rig->finished = task ? task->next : NULL;
    return task;
}

void rig_clear(Rig *rig) {
    rig->problem = NULL;
    rig->queue = rig->finished = NULL;
}

static void order(Rig *rig, Device *device, Task *task) {
    SCOPED_ARENA(arena);
    task->device = device;
    task->ticket = ++rig->tickets;
    task->sampling.rival_ms = rig->rival_ms;
    device_order(device,
                 &(Order){task->ticket, variant_runnable(task->variant, &arena), task->sampling});
}

static void dispatch(Rig *rig) {
    Task *task = rig->queue;
    for (Device *device = rig->devices; rig->problem && device < rig->devices + rig->device_count;
         device++) {
        while (task && task->device)
            task = task->next;
        if (device_ready(device, rig->problem) && !device->pending && task)
            order(rig, device, task);
        if (rig->one_device && device->state != DEVICE_LOST)
            return;
    }
}

/* A failure of the machine is tried again, as is work that a worker took with it when it ended. */
static void settle(Rig *rig, const Device *device, const Reply *reply) {
    for (Task *task = rig->queue, *next; task; task = next) {
        bool answered = task->ticket == reply->ticket;
        next = task->next;
        if (task->device != device || !(answered || reply->fatal))
            continue;
        task->device = NULL;
        if (!answered || (reply->result.transient && ++task->attempts < MAX_ATTEMPTS))
            continue;
        task->result = reply->result;
        schema_own(&as_result, &task->result, &task->variant->arena);
        rig_withdraw(rig, task);
        task->next = NULL;
        *link_to(&rig->finished, NULL) = task;
    }
}

static bool has_sound_device(const Rig *rig) {
    size_t lost = 0;
    for (size_t i = 0; i < rig->device_count; i++)
        lost += rig->devices[i].state == DEVICE_LOST;
    return lost < rig->device_count;
}

static bool collect(Rig *rig, Device *device, Error *error) {
    SCOPED_ARENA(arena);
    Reply reply = {0};
    Outcome outcome = device_collect(device, &reply, &arena, error);
    if (outcome == OUTCOME_ERROR && (device->state != DEVICE_LOST || !has_sound_device(rig)))
        return false;
    if (outcome == OUTCOME_ERROR) {
        error_warn("%s:%d is lost, and the other devices take over its work: %s", device->kind,
                   device->ordinal, error->message);
        reply = (Reply){.fatal = true};
    }
    if (reply.warning && !rig->warned)
        error_warn("%s; the samples that it may have affected are taken again", reply.warning);
    rig->warned |= reply.warning != NULL;
    if (outcome != OUTCOME_NONE)
        settle(rig, device, &reply);
    return true;
}

bool rig_step(Rig *rig, double seconds, Error *error) {
    SCOPED_ARENA(arena);
    Worker **workers =
        arena_new(&arena, rig->pool->seat_count + rig->device_count, sizeof(Worker *));
    size_t count = pool_workers(rig->pool, workers);
    for (size_t i = 0; i < rig->device_count; i++)
        workers[count++] = &rig->devices[i].worker;
    dispatch(rig);
    if (!pool_pump(rig->pool, error))
        return false;
    worker_poll(workers, count, seconds);
    for (size_t i = 0; i < rig->device_count; i++)
        if (rig->devices[i].worker.ready && !collect(rig, &rig->devices[i], error))
            return false;
    return pool_pump(rig->pool, error) && process_check(error);
}
