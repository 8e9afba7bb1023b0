#include "tune/rig.h"

#include <math.h>
#include <stdlib.h>

#define FLIGHT_MS 25.0

enum { MAX_ATTEMPTS = 3, FLIGHTS_AHEAD = 2 };

typedef struct Loading {
    Reply *reply;
    Arena *arena;
} Loading;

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
    if (rig->compiler)
        toolchain_brace(target_compiler(rig->target));
    if (!greet_devices(rig, error))
        return false;
    if (!rig->compiler)
        return fail(error, no_compiler.kind, "%s", no_compiler.message);
    rig->target.arch = rig->hardware->facts.arch;
    rig->store = store_open(options->store, error);
    rig->profile.starting = process_clock() - start;
    return rig->store != NULL;
}

void rig_dismiss(Rig *rig) {
    for (size_t i = 0; i < rig->device_count; i++)
        device_dismiss(&rig->devices[i]);
}

void rig_close(Rig *rig) {
    rig_dismiss(rig);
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
    *task = (Task){task->variant, task->sampling, task->problem, task->call, task->instance};
    *link_to(&rig->queue, NULL) = task;
}

void rig_submit_first(Rig *rig, Task *task) {
    *task = (Task){task->variant, task->sampling, task->problem,
                   task->call,    task->instance, .next = rig->queue};
    rig->queue = task;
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
    rig->usual_ms = 0;
    rig->queue = rig->finished = NULL;
}

/* A flight is long enough to hide its waits, and short enough that results come while they can
 * still steer the search. The finals' variants are known to be sound, and all go together. */
static size_t flight_size(const Rig *rig) {
    size_t waiting = 0;
    for (const Task *task = rig->queue; task; task = task->next)
        waiting += !task->device;
    if (rig->job->energy || rig->one_device)
        return rig->job->energy ? 1 : FLIGHT_MOST;
    double share = ceil((double)waiting / (double)rig->device_count);
    return rig->usual_ms > 0
               ? (size_t)fmin(fmin(ceil(FLIGHT_MS / rig->usual_ms), share), FLIGHT_MOST)
               : 1;
}

/* Those that need no other problem than the one that it holds go first. */
static const Problem *problem_for(const Rig *rig, const Device *device) {
    const Problem *other = NULL;
    for (const Task *task = rig->queue; task; task = task->next) {
        if (!task->device && digest_equal(task->problem->key, device->loaded))
            return task->problem;
        other = other || task->device ? other : task->problem;
    }
    return other ? other : rig->problem;
}

/* A buffer whose length depends on the variant can end at a fence for only one of them at a time.
 */
static bool needs_own_buffers(const Problem *problem) {
    EACH(argument, problem->arguments)
        if (problem->placement && argument_is_elastic(argument))
            return true;
    return false;
}

static void feed(Rig *rig, Device *device) {
    SCOPED_ARENA(arena);
    const Problem *problem = problem_for(rig, device);
    bool is_slow = rig->usual_ms == 0 || rig->usual_ms > FLIGHT_MS;
    if (!problem || !device_ready(device, problem) ||
        device->pending >= (is_slow ? 1 : FLIGHTS_AHEAD))
        return;
    Flight flight = {0};
    size_t most = needs_own_buffers(problem) ? 1 : flight_size(rig);
    for (Task *task = rig->queue; task && flight.count < most; task = task->next) {
        if (task->device || !digest_equal(task->problem->key, problem->key) ||
            (task->alone && flight.count))
            continue;
        Order *order = LIST_ADD(&arena, &flight);
        *order = (Order){++rig->tickets, variant_runnable(task->variant, &arena), task->sampling,
                         task->instance};
        order->runnable.call = task->call;
        order->sampling.rival_ms = rig->rival_ms;
        order->sampling.cutoff_ms = rig->cutoff_ms;
        task->device = device;
        task->ticket = order->ticket;
        most = task->alone ? 1 : most;
    }
    if (flight.count)
        device_order(device, flight);
}

static void dispatch(Rig *rig) {
    for (Device *device = rig->devices; device < rig->devices + rig->device_count; device++) {
        feed(rig, device);
        if (rig->one_device && device->state != DEVICE_LOST)
            return;
    }
}

static void finish(Rig *rig, Task *task, const Result *result) {
    task->result = *result;
    schema_own(&as_result, &task->result, &task->variant->arena);
    rig->usual_ms += (result->bench_ms - rig->usual_ms) * (rig->usual_ms > 0 ? 0.1 : 1);
    rig_withdraw(rig, task);
    task->next = NULL;
    *link_to(&rig->finished, NULL) = task;
}

/* A failure of the machine is tried again, as is any order that has no outcome. */
static void settle(Rig *rig, const Device *device, const Reply *reply) {
    for (Task *task = rig->queue, *next; task; task = next) {
        next = task->next;
        if (task->device != device || (task->ticket > reply->last_ticket && !reply->fatal))
            continue;
        task->device = NULL;
        EACH(outcome, reply->outcomes) {
            bool is_unclaimed = outcome->ticket == RUNNING_UNKNOWN;
            Result result = outcome->result;
            result.transient |= is_unclaimed;
            if ((outcome->ticket == task->ticket || (is_unclaimed && task->alone)) &&
                !(result.transient && ++task->attempts < MAX_ATTEMPTS))
                finish(rig, task, &result);
            task->alone |= is_unclaimed;
        }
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
    News news = device_collect(device, &reply, &arena, error);
    if (news == NEWS_ERROR && (device->state != DEVICE_LOST || !has_sound_device(rig)))
        return false;
    if (news == NEWS_ERROR) {
        error_warn("%s:%d is lost, and the other devices take over its work: %s", device->kind,
                   device->ordinal, error->message);
        reply = (Reply){.fatal = true};
    }
    if (reply.warning && !rig->warned)
        error_warn("%s; the samples that it may have affected are taken again", reply.warning);
    rig->warned |= reply.warning != NULL;
    if (news == NEWS_LOADED && rig->loading && digest_equal(device->loaded, rig->problem->key)) {
        *rig->loading->reply = reply;
        schema_own(&as_reply, rig->loading->reply, rig->loading->arena);
        rig->loading = NULL;
    }
    if (news == NEWS_REPLY || news == NEWS_ERROR)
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

Device *rig_first_device(Rig *rig) {
    Device *device = rig->devices;
    while (device->state == DEVICE_LOST && device + 1 < rig->devices + rig->device_count)
        device++;
    return device;
}

bool rig_load(Rig *rig, const Problem *problem, Reply *reply, Arena *arena, Error *error) {
    Loading loading = {reply, arena};
    bool running = true;
    rig_first_device(rig)->loaded = (Digest){0};
    rig->one_device = true;
    rig->problem = problem;
    rig->loading = &loading;
    while (running && rig->loading)
        running = rig_step(rig, 1, error);
    rig->loading = NULL;
    rig_clear(rig);
    if (!running && rig_first_device(rig)->state == DEVICE_LOADING)
        device_restart(rig_first_device(rig), error);
    return running;
}
