#include "tune/rig.h"

#include "base/file.h"
#include "compile/comments.h"
#include "device/python.h"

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
    python_follow_files();
    rig->cards = (Cards){rig->devices, choice->count};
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
    arena_free(&rig->cards.arena);
    arena_free(&rig->arena);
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
    cards_end_search(&rig->cards);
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

/* The host device's workers are all the same CPU. */
static bool compares_cards(const Rig *rig) {
    return !rig->one_device && cards_sound(&rig->cards) > 1 && !gpu_is_host(&rig->hardware->facts);
}

static bool awaits_comparison(const Rig *rig) {
    return compares_cards(rig) && !cards_are_compared(&rig->cards);
}

/* True if the device may take no task until the witness has run, on it or on another. */
static bool call_witness(Rig *rig, Device *device) {
    Cards *cards = &rig->cards;
    Card *card = card_of(cards, device);
    bool is_comparing = cards->is_current && awaits_comparison(rig);
    bool is_due = card->chances || (is_comparing && card->witness_ms == 0);
    if (is_due && !card->is_testing && !device->pending && device_ready(device, cards->problem)) {
        cards->witness.ticket = ++rig->tickets;
        device_order(device, (Flight){&cards->witness, 1});
        card->is_testing = true;
    }
    return is_due || is_comparing || card->is_testing;
}

static void feed(Rig *rig, Device *device) {
    SCOPED_ARENA(arena);
    double slowdown = cards_slowdown(&rig->cards, device);
    const Problem *problem = problem_for(rig, device);
    bool is_slow = rig->usual_ms == 0 || rig->usual_ms > FLIGHT_MS;
    if (!problem || !device_ready(device, problem) ||
        device->pending >= (is_slow ? 1 : FLIGHTS_AHEAD))
        return;
    Flight flight = {0};
    bool is_alone =
        needs_own_buffers(problem) || (problem->is_case && gpu_is_host(&rig->hardware->facts));
    size_t most = is_alone ? 1 : flight_size(rig);
    for (Task *task = rig->queue; task && flight.count < most; task = task->next) {
        if (task->device || !digest_equal(task->problem->key, problem->key) ||
            (task->alone && flight.count) || (task->shunned == device && compares_cards(rig)))
            continue;
        Order *order = LIST_ADD(&arena, &flight);
        *order = (Order){++rig->tickets, variant_runnable(task->variant, &arena), task->sampling,
                         task->instance};
        order->runnable.call = task->call;
        order->sampling.rival_ms = rig->rival_ms * slowdown;
        order->sampling.cutoff_ms = rig->cutoff_ms * slowdown;
        task->device = device;
        task->ticket = order->ticket;
        most = task->alone ? 1 : most;
    }
    if (flight.count)
        device_order(device, flight);
}

static void dispatch(Rig *rig) {
    for (Device *device = rig->devices; device < rig->devices + rig->device_count; device++)
        if ((!rig->one_device || device == rig_first_device(rig)) && !call_witness(rig, device))
            feed(rig, device);
}

static void finish(Rig *rig, Task *task) {
    rig->usual_ms += (task->result.bench_ms - rig->usual_ms) * (rig->usual_ms > 0 ? 0.1 : 1);
    rig_withdraw(rig, task);
    task->next = NULL;
    *link_to(&rig->finished, NULL) = task;
}

/* A time from before the cards were compared cannot be scaled, so it is taken again. */
static void settle_success(Rig *rig, const Device *device, Task *task) {
    SCOPED_ARENA(arena);
    Cards *cards = &rig->cards;
    double slowdown = cards_slowdown(cards, device);
    bool is_wanted = rig->one_device ? !cards->problem : !cards->is_current;
    if (is_wanted && !task->call && !gpu_is_host(&rig->hardware->facts))
        cards_adopt(cards, task->problem, variant_runnable(task->variant, &arena),
                    task->result.time_ms);
    task->result.time_ms /= slowdown;
    task->result.spread_ms /= slowdown;
    if (!awaits_comparison(rig))
        finish(rig, task);
}

/* A failure of the machine is tried again. */
static void settle_failure(Rig *rig, Task *task) {
    if (!task->result.transient || ++task->attempts >= MAX_ATTEMPTS)
        finish(rig, task);
}

static void settle_task(Rig *rig, const Device *device, Task *task, const Result *result) {
    bool ended_worker = result->status == STATUS_CRASH || result->status == STATUS_TIMEOUT;
    task->result = *result;
    schema_own(&as_result, &task->result, &task->variant->arena);
    if (result->status == STATUS_OK) {
        settle_success(rig, device, task);
    } else if (ended_worker && cards_doubt(&rig->cards, device)) {
        task->device = device;
        task->is_held = true;
    } else if (ended_worker && compares_cards(rig) && !task->shunned) {
        task->shunned = device;
    } else {
        settle_failure(rig, task);
    }
}

/* An order that has no outcome is given again. */
static void settle(Rig *rig, const Device *device, const Reply *reply) {
    for (Task *task = rig->queue, *next; task; task = next) {
        next = task->next;
        if (task->device != device || (task->ticket > reply->last_ticket && !reply->fatal))
            continue;
        task->device = NULL;
        task->is_held = false;
        EACH(outcome, reply->outcomes) {
            bool is_unclaimed = outcome->ticket == RUNNING_UNKNOWN;
            Result result = outcome->result;
            result.transient |= is_unclaimed;
            if (outcome->ticket == task->ticket || (is_unclaimed && task->alone))
                settle_task(rig, device, task, &result);
            task->alone |= is_unclaimed;
        }
    }
}

/* The card is sound, so the variants that crashed on it are to blame. */
static void release_held(Rig *rig, const Device *device) {
    for (Task *task = rig->queue, *next; task; task = next) {
        next = task->next;
        if (task->device != device || !task->is_held)
            continue;
        task->device = NULL;
        task->is_held = false;
        settle_failure(rig, task);
    }
}

static News hear_witness(Rig *rig, Device *device, const Reply *reply, Error *error) {
    CardHealth health = cards_hear(&rig->cards, device, reply);
    if (health == CARD_SOUND)
        release_held(rig, device);
    if (health != CARD_FAULTY)
        return NEWS_NONE;
    error_set(error, ERROR_MISSING,
              "a variant that is known to be good fails on it (%s); check nvidia-smi",
              reply->outcomes.count ? reply->outcomes.items->result.message : "its worker ends");
    return device_lose(device);
}

/* False if no device is left. */
static bool go_on_without(Rig *rig, const Device *device, Error *error) {
    if (!cards_sound(&rig->cards))
        return fail_within(error, "%s:%d: ", device->kind, device->ordinal);
    error_warn("%s:%d is lost, and the other devices take over its work: %s", device->kind,
               device->ordinal, error->message);
    settle(rig, device, &(Reply){.fatal = true});
    return true;
}

static void note_python_files(Rig *rig) {
    SCOPED_ARENA(arena);
    Strings paths = python_files(&arena);
    EACH(path, paths)
        if (!pairs_get(rig->python_files, *path))
            pairs_set(&rig->python_files, &rig->arena, arena_text(&rig->arena, *path),
                      arena_text(&rig->arena,
                                 digest_of_code(path_join(&arena, rig->job->folder, *path)).hex));
}

static bool collect(Rig *rig, Device *device, Error *error) {
    SCOPED_ARENA(arena);
    Card *card = card_of(&rig->cards, device);
    Reply reply = {0};
    News news = device_collect(device, &reply, &arena, error);
    if (news == NEWS_REPLY && card->is_testing)
        news = hear_witness(rig, device, &reply, error);
    if (news == NEWS_ERROR)
        return device->state == DEVICE_LOST && go_on_without(rig, device, error);
    if (reply.warning && !rig->warned)
        error_warn("%s; the samples that it may have affected are taken again", reply.warning);
    rig->warned |= reply.warning != NULL;
    card->is_disturbed |= reply.warning != NULL;
    if (news == NEWS_LOADED)
        note_python_files(rig);
    if (news == NEWS_LOADED && rig->loading && device == rig_first_device(rig) &&
        digest_equal(device->loaded, rig->problem->key)) {
        *rig->loading->reply = reply;
        schema_own(&as_reply, rig->loading->reply, rig->loading->arena);
        rig->loading = NULL;
    }
    if (news == NEWS_REPLY)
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
    size_t *lead = &rig->cards.lead;
    for (size_t i = 0; rig->devices[*lead].state == DEVICE_LOST && i < rig->device_count; i++)
        *lead = i;
    return &rig->devices[*lead];
}

static bool load_once(Rig *rig, const Problem *problem, Reply *reply, Arena *arena, Error *error) {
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

/* On the host device a variant shares the worker's memory, and may have spoilt it for a reference.
 */
bool rig_load(Rig *rig, const Problem *problem, Reply *reply, Arena *arena, Error *error) {
    bool is_suspect = gpu_is_host(&rig->hardware->facts) && rig_first_device(rig)->has_launched;
    return load_once(rig, problem, reply, arena, error) ||
           (is_suspect && error->kind == ERROR_CHECK &&
            load_once(rig, problem, reply, arena, error));
}
