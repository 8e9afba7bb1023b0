#include "tune/scheduler.h"

#include "base/file.h"
#include "compile/source/comments.h"
#include "device/python.h"

#include <math.h>
#include <stdlib.h>

#define LAUNCH_BATCH_MS 25.0

enum { MAX_ATTEMPTS = 3, BATCHES_AHEAD = 2 };

typedef struct Loading {
    Reply *reply;
    Arena *arena;
} Loading;

static bool greet_devices(Scheduler *scheduler, Error *error) {
    scheduler->hardware = &scheduler->devices[0].hardware;
    for (Device *device = scheduler->devices; device < scheduler->devices + scheduler->device_count;
         device++) {
        if (!device_greet(device, error))
            return false;
        if (!gpu_equal(&device->hardware.facts, &scheduler->hardware->facts))
            return fail(error, ERROR_INPUT,
                        "device %d is a %s, but the first is a %s; tune one model at a time",
                        device->ordinal, device->hardware.facts.name,
                        scheduler->hardware->facts.name);
    }
    return true;
}

bool scheduler_open(Scheduler *scheduler, const Job *job, Pool *pool,
                    const SchedulerOptions *options, Error *error) {
    double start = process_clock();
    const DeviceChoice *choice = &options->devices;
    *scheduler = (Scheduler){job, pool, *options, .target = {choice->kind, options->nvcc}};
    python_follow_files();
    scheduler->cards = (Cards){scheduler->devices, choice->count};
    for (size_t i = 0; i < choice->count; i++) {
        scheduler->devices[i] = (Device){job, choice->kind, choice->ordinals[i], options->limits};
        if (!device_start(&scheduler->devices[scheduler->device_count++], error))
            return false;
    }
    /* The compiler loads while the driver does. A missing GPU is the more useful complaint. */
    Error no_compiler;
    scheduler->compiler =
        toolchain_version(pool->toolchain, target_compiler(scheduler->target), &no_compiler);
    if (scheduler->compiler)
        toolchain_brace(target_compiler(scheduler->target));
    if (!greet_devices(scheduler, error))
        return false;
    if (!scheduler->compiler)
        return fail(error, no_compiler.kind, "%s", no_compiler.message);
    scheduler->target.arch = scheduler->hardware->facts.arch;
    scheduler->store = store_open(options->store, error);
    scheduler->profile.starting = process_clock() - start;
    return scheduler->store != NULL;
}

void scheduler_dismiss(Scheduler *scheduler) {
    for (size_t i = 0; i < scheduler->device_count; i++)
        device_dismiss(&scheduler->devices[i]);
}

void scheduler_close(Scheduler *scheduler) {
    scheduler_dismiss(scheduler);
    while (scheduler->device_count)
        device_stop(&scheduler->devices[--scheduler->device_count]);
    arena_free(&scheduler->cards.arena);
    arena_free(&scheduler->arena);
    store_close(scheduler->store);
    scheduler->store = NULL;
}

/* The link that points to the task; for NULL, the last one. */
static Task **link_to(Task **link, const Task *task) {
    while (*link != task)
        link = &(*link)->next;
    return link;
}

void scheduler_submit(Scheduler *scheduler, Task *task) {
    *task = (Task){task->variant, task->sampling, task->problem, task->call, task->instance};
    *link_to(&scheduler->queue, NULL) = task;
}

void scheduler_submit_first(Scheduler *scheduler, Task *task) {
    *task = (Task){task->variant, task->sampling, task->problem,
                   task->call,    task->instance, .next = scheduler->queue};
    scheduler->queue = task;
}

bool scheduler_withdraw(Scheduler *scheduler, const Task *task) {
    if (!task->device)
        *link_to(&scheduler->queue, task) = task->next;
    return !task->device;
}

Task *scheduler_take(Scheduler *scheduler) {
    Task *task = scheduler->finished;
    scheduler->finished = task ? task->next : NULL;
    return task;
}

void scheduler_clear(Scheduler *scheduler) {
    cards_end_search(&scheduler->cards);
    scheduler->problem = NULL;
    scheduler->usual_ms = 0;
    scheduler->queue = scheduler->finished = NULL;
}

/* A launch batch is long enough to hide its waits, and short enough that results come while they
 * can still steer the search. The finals' variants are known to be sound, and all go together. */
static size_t batch_size(const Scheduler *scheduler) {
    size_t waiting = 0;
    for (const Task *task = scheduler->queue; task; task = task->next)
        waiting += !task->device;
    if (scheduler->job->energy || scheduler->one_device)
        return scheduler->job->energy ? 1 : LAUNCH_BATCH_MOST;
    double share = ceil((double)waiting / (double)scheduler->device_count);
    return scheduler->usual_ms > 0
               ? (size_t)fmin(fmin(ceil(LAUNCH_BATCH_MS / scheduler->usual_ms), share),
                              LAUNCH_BATCH_MOST)
               : 1;
}

/* Those that need no other problem than the one that it holds go first. */
static const Problem *problem_for(const Scheduler *scheduler, const Device *device) {
    const Problem *other = NULL;
    for (const Task *task = scheduler->queue; task; task = task->next) {
        if (!task->device && digest_equal(task->problem->key, device->loaded))
            return task->problem;
        other = other || task->device ? other : task->problem;
    }
    return other ? other : scheduler->problem;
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
static bool compares_cards(const Scheduler *scheduler) {
    return !scheduler->one_device && cards_sound(&scheduler->cards) > 1 &&
           !gpu_is_host(&scheduler->hardware->facts);
}

static bool awaits_comparison(const Scheduler *scheduler) {
    return compares_cards(scheduler) && !cards_are_compared(&scheduler->cards);
}

/* True if the device may take no task until the witness has run, on it or on another. */
static bool call_witness(Scheduler *scheduler, Device *device) {
    Cards *cards = &scheduler->cards;
    Card *card = card_of(cards, device);
    bool is_comparing = cards->is_current && awaits_comparison(scheduler);
    bool is_due = card->chances || (is_comparing && card->witness_ms == 0);
    if (is_due && !card->is_testing && !device->pending && device_ready(device, cards->problem)) {
        cards->witness.ticket = ++scheduler->tickets;
        device_order(device, (LaunchBatch){&cards->witness, 1});
        card->is_testing = true;
    }
    return is_due || is_comparing || card->is_testing;
}

static void feed(Scheduler *scheduler, Device *device) {
    SCOPED_ARENA(arena);
    double slowdown = cards_slowdown(&scheduler->cards, device);
    const Problem *problem = problem_for(scheduler, device);
    bool is_slow = scheduler->usual_ms == 0 || scheduler->usual_ms > LAUNCH_BATCH_MS;
    if (!problem || !device_ready(device, problem) ||
        device->pending >= (is_slow ? 1 : BATCHES_AHEAD))
        return;
    LaunchBatch batch = {0};
    bool is_alone = needs_own_buffers(problem) ||
                    (problem->is_case && gpu_is_host(&scheduler->hardware->facts));
    size_t most = is_alone ? 1 : batch_size(scheduler);
    for (Task *task = scheduler->queue; task && batch.count < most; task = task->next) {
        if (task->device || !digest_equal(task->problem->key, problem->key) ||
            (task->alone && batch.count) || (task->shunned == device && compares_cards(scheduler)))
            continue;
        Order *order = LIST_ADD(&arena, &batch);
        *order = (Order){++scheduler->tickets, variant_runnable(task->variant, &arena),
                         task->sampling, task->instance};
        order->runnable.call = task->call;
        order->sampling.rival_ms = scheduler->rival_ms * slowdown;
        order->sampling.cutoff_ms = scheduler->cutoff_ms * slowdown;
        task->device = device;
        task->ticket = order->ticket;
        most = task->alone ? 1 : most;
    }
    if (batch.count)
        device_order(device, batch);
}

static void dispatch(Scheduler *scheduler) {
    for (Device *device = scheduler->devices; device < scheduler->devices + scheduler->device_count;
         device++)
        if ((!scheduler->one_device || device == scheduler_first_device(scheduler)) &&
            !call_witness(scheduler, device))
            feed(scheduler, device);
}

static void finish(Scheduler *scheduler, Task *task) {
    scheduler->usual_ms +=
        (task->result.bench_ms - scheduler->usual_ms) * (scheduler->usual_ms > 0 ? 0.1 : 1);
    scheduler_withdraw(scheduler, task);
    task->next = NULL;
    *link_to(&scheduler->finished, NULL) = task;
}

/* A time from before the cards were compared cannot be scaled, so it is taken again. */
static void settle_success(Scheduler *scheduler, const Device *device, Task *task) {
    SCOPED_ARENA(arena);
    Cards *cards = &scheduler->cards;
    double slowdown = cards_slowdown(cards, device);
    bool is_wanted = scheduler->one_device ? !cards->problem : !cards->is_current;
    if (is_wanted && !task->call && !gpu_is_host(&scheduler->hardware->facts))
        cards_adopt(cards, task->problem, variant_runnable(task->variant, &arena),
                    task->result.time_ms);
    task->result.time_ms /= slowdown;
    task->result.spread_ms /= slowdown;
    if (!awaits_comparison(scheduler))
        finish(scheduler, task);
}

/* A failure of the machine is tried again. */
static void settle_failure(Scheduler *scheduler, Task *task) {
    if (!task->result.transient || ++task->attempts >= MAX_ATTEMPTS)
        finish(scheduler, task);
}

static void settle_task(Scheduler *scheduler, const Device *device, Task *task,
                        const Result *result) {
    bool ended_worker = result->status == STATUS_CRASH || result->status == STATUS_TIMEOUT;
    task->result = *result;
    schema_own(&as_result, &task->result, &task->variant->arena);
    if (result->status == STATUS_OK) {
        settle_success(scheduler, device, task);
    } else if (ended_worker && cards_doubt(&scheduler->cards, device)) {
        task->device = device;
        task->is_held = true;
    } else if (ended_worker && compares_cards(scheduler) && !task->shunned) {
        task->shunned = device;
    } else {
        settle_failure(scheduler, task);
    }
}

/* An order that has no outcome is given again. */
static void settle(Scheduler *scheduler, const Device *device, const Reply *reply) {
    for (Task *task = scheduler->queue, *next; task; task = next) {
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
                settle_task(scheduler, device, task, &result);
            task->alone |= is_unclaimed;
        }
    }
}

/* The card is sound, so the variants that crashed on it are to blame. */
static void release_held(Scheduler *scheduler, const Device *device) {
    for (Task *task = scheduler->queue, *next; task; task = next) {
        next = task->next;
        if (task->device != device || !task->is_held)
            continue;
        task->device = NULL;
        task->is_held = false;
        settle_failure(scheduler, task);
    }
}

static News hear_witness(Scheduler *scheduler, Device *device, const Reply *reply, Error *error) {
    CardHealth health = cards_hear(&scheduler->cards, device, reply);
    if (health == CARD_SOUND)
        release_held(scheduler, device);
    if (health != CARD_FAULTY)
        return NEWS_NONE;
    error_set(error, ERROR_MISSING,
              "a variant that is known to be good fails on it (%s); check nvidia-smi",
              reply->outcomes.count ? reply->outcomes.items->result.message : "its worker ends");
    return device_lose(device);
}

/* False if no device is left. */
static bool go_on_without(Scheduler *scheduler, const Device *device, Error *error) {
    if (!cards_sound(&scheduler->cards))
        return fail_within(error, "%s:%d: ", device->kind, device->ordinal);
    error_warn("%s:%d is lost, and the other devices take over its work: %s", device->kind,
               device->ordinal, error->message);
    settle(scheduler, device, &(Reply){.fatal = true});
    return true;
}

static void note_python_files(Scheduler *scheduler) {
    SCOPED_ARENA(arena);
    Strings paths = python_files(&arena);
    EACH(path, paths)
        if (!pairs_get(scheduler->python_files, *path))
            pairs_set(
                &scheduler->python_files, &scheduler->arena, arena_text(&scheduler->arena, *path),
                arena_text(&scheduler->arena,
                           digest_of_code(path_join(&arena, scheduler->job->folder, *path)).hex));
}

static bool collect(Scheduler *scheduler, Device *device, Error *error) {
    SCOPED_ARENA(arena);
    Card *card = card_of(&scheduler->cards, device);
    Reply reply = {0};
    News news = device_collect(device, &reply, &arena, error);
    if (news == NEWS_REPLY && card->is_testing)
        news = hear_witness(scheduler, device, &reply, error);
    if (news == NEWS_ERROR)
        return device->state == DEVICE_LOST && go_on_without(scheduler, device, error);
    if (reply.warning && !scheduler->warned)
        error_warn("%s; the samples that it may have affected are taken again", reply.warning);
    scheduler->warned |= reply.warning != NULL;
    card->is_disturbed |= reply.warning != NULL;
    if (news == NEWS_LOADED)
        note_python_files(scheduler);
    if (news == NEWS_LOADED && scheduler->loading && device == scheduler_first_device(scheduler) &&
        digest_equal(device->loaded, scheduler->problem->key)) {
        *scheduler->loading->reply = reply;
        schema_own(&as_reply, scheduler->loading->reply, scheduler->loading->arena);
        scheduler->loading = NULL;
    }
    if (news == NEWS_REPLY)
        settle(scheduler, device, &reply);
    return true;
}

bool scheduler_step(Scheduler *scheduler, double seconds, Error *error) {
    SCOPED_ARENA(arena);
    Worker **workers = arena_new(&arena, scheduler->pool->worker_count + scheduler->device_count,
                                 sizeof(Worker *));
    size_t count = pool_workers(scheduler->pool, workers);
    for (size_t i = 0; i < scheduler->device_count; i++)
        workers[count++] = &scheduler->devices[i].worker;
    dispatch(scheduler);
    if (!pool_pump(scheduler->pool, error))
        return false;
    worker_poll(workers, count, seconds);
    for (size_t i = 0; i < scheduler->device_count; i++)
        if (scheduler->devices[i].worker.ready &&
            !collect(scheduler, &scheduler->devices[i], error))
            return false;
    return pool_pump(scheduler->pool, error) && process_check(error);
}

Device *scheduler_first_device(Scheduler *scheduler) {
    size_t *lead = &scheduler->cards.lead;
    for (size_t i = 0;
         scheduler->devices[*lead].state == DEVICE_LOST && i < scheduler->device_count; i++)
        *lead = i;
    return &scheduler->devices[*lead];
}

static bool load_once(Scheduler *scheduler, const Problem *problem, Reply *reply, Arena *arena,
                      Error *error) {
    Loading loading = {reply, arena};
    bool running = true;
    scheduler_first_device(scheduler)->loaded = (Digest){0};
    scheduler->one_device = true;
    scheduler->problem = problem;
    scheduler->loading = &loading;
    while (running && scheduler->loading)
        running = scheduler_step(scheduler, 1, error);
    scheduler->loading = NULL;
    scheduler_clear(scheduler);
    if (!running && scheduler_first_device(scheduler)->state == DEVICE_LOADING)
        device_restart(scheduler_first_device(scheduler), error);
    return running;
}

/* On the host device a variant shares the worker's memory, and may have spoilt it for a reference.
 */
bool scheduler_load(Scheduler *scheduler, const Problem *problem, Reply *reply, Arena *arena,
                    Error *error) {
    bool is_suspect =
        gpu_is_host(&scheduler->hardware->facts) && scheduler_first_device(scheduler)->has_launched;
    return load_once(scheduler, problem, reply, arena, error) ||
           (is_suspect && error->kind == ERROR_CHECK &&
            load_once(scheduler, problem, reply, arena, error));
}
