#include "tune/scheduler/scheduler.h"

#include <math.h>

#define LAUNCH_BATCH_MS 25.0

enum { MAX_ATTEMPTS = 3, BATCHES_AHEAD = 2 };

#define EACH_DEVICE(device, scheduler)                                                             \
    for (Device *device = (scheduler)->devices;                                                    \
         device < (scheduler)->devices + (scheduler)->device_count; device++)

bool scheduler_open(Scheduler *scheduler, const DeviceChoice *choice, Device pattern,
                    Error *error) {
    *scheduler = (Scheduler){.cards = {scheduler->devices, choice->count}};
    for (size_t i = 0; i < choice->count; i++) {
        pattern.kind = choice->kind;
        pattern.ordinal = choice->ordinals[i];
        scheduler->devices[scheduler->device_count++] = pattern;
        if (!device_start(&scheduler->devices[i], error))
            return false;
    }
    return true;
}

bool scheduler_greet(Scheduler *scheduler, Error *error) {
    const Gpu *first = &scheduler->devices[0].hardware.facts;
    EACH_DEVICE(device, scheduler) {
        if (!device_greet(device, error))
            return false;
        if (!gpu_equal(&device->hardware.facts, first))
            return fail(error, ERROR_INPUT,
                        "device %d is a %s, but the first is a %s; tune one model at a time",
                        device->ordinal, device->hardware.facts.name, first->name);
    }
    return true;
}

void scheduler_dismiss(Scheduler *scheduler) {
    EACH_DEVICE(device, scheduler)
    device_dismiss(device);
}

void scheduler_close(Scheduler *scheduler) {
    scheduler_dismiss(scheduler);
    while (scheduler->device_count)
        device_stop(&scheduler->devices[--scheduler->device_count]);
    arena_free(&scheduler->cards.arena);
}

Device *scheduler_lead(Scheduler *scheduler) {
    size_t *lead = &scheduler->cards.lead;
    for (size_t i = 0;
         scheduler->devices[*lead].state == DEVICE_LOST && i < scheduler->device_count; i++)
        *lead = i;
    return &scheduler->devices[*lead];
}

/* The link that points to the task; for NULL, the last one. */
static Task **link_to(Task **link, const Task *task) {
    while (*link != task)
        link = &(*link)->own.next;
    return link;
}

static void insert(Task **link, Task *task) {
    *task = (Task){task->variant,  task->sampling, task->problem,
                   task->instance, task->on_lead,  .own.next = *link};
    *link = task;
}

void scheduler_submit(Scheduler *scheduler, Task *task) {
    insert(link_to(&scheduler->queue, NULL), task);
}

void scheduler_submit_first(Scheduler *scheduler, Task *task) {
    insert(&scheduler->queue, task);
}

bool scheduler_withdraw(Scheduler *scheduler, const Task *task) {
    if (!task->own.device)
        *link_to(&scheduler->queue, task) = task->own.next;
    return !task->own.device;
}

void scheduler_preload(Scheduler *scheduler, const Problem *problem) {
    EACH_DEVICE(device, scheduler)
    if (!card_of(&scheduler->cards, device)->chances)
        device_ready(device, problem);
}

Task *scheduler_take(Scheduler *scheduler) {
    Task *task = scheduler->finished;
    scheduler->finished = task ? task->own.next : NULL;
    return task;
}

void scheduler_clear(Scheduler *scheduler) {
    cards_end_search(&scheduler->cards);
    scheduler->usual_ms = 0;
    scheduler->queue = scheduler->finished = NULL;
}

static void finish(Scheduler *scheduler, const Device *device, Task *task) {
    scheduler->usual_ms +=
        (task->result.bench_ms - scheduler->usual_ms) * (scheduler->usual_ms > 0 ? 0.1 : 1);
    task->reference_ms = device->loading.reference_ms;
    task->facts = device->loading.facts;
    scheduler_withdraw(scheduler, task);
    task->own.next = NULL;
    *link_to(&scheduler->finished, NULL) = task;
}

static bool may_take(Scheduler *scheduler, const Device *device, const Task *task) {
    return !task->own.device && (!task->on_lead || device == scheduler_lead(scheduler)) &&
           (task->own.shunned != device || !cards_may_differ(&scheduler->cards));
}

/* One that needs no other problem than the one that the device holds goes first. */
static Task *next_task(Scheduler *scheduler, const Device *device) {
    Task *other = NULL;
    for (Task *task = scheduler->queue; task; task = task->own.next) {
        if (may_take(scheduler, device, task) && device_holds(device, task->problem))
            return task;
        other = other || !may_take(scheduler, device, task) ? other : task;
    }
    return other;
}

/* A buffer whose length depends on the variant can end at a fence for only one of them at a time.
 * On the host device, a wrong variant in the gate may spoil the worker for the next. A launcher can
 * crash on the CPU while the device is still at another variant. */
static bool runs_alone(const Device *device, const Task *task) {
    EACH(argument, task->problem->arguments)
        if (task->problem->placement && argument_is_elastic(argument))
            return true;
    return task->own.alone || device->job->energy || plan_has_launcher(&task->variant->plan) ||
           (task->problem->is_case && gpu_is_host(&device->hardware.facts));
}

/* A launch batch is long enough to hide its waits, and short enough that results come while they
 * can still steer the search. Those for the lead are known to be sound, and all go together. */
static size_t batch_size(const Scheduler *scheduler, const Device *device, const Task *first) {
    double waiting = 0;
    if (runs_alone(device, first) || (!first->on_lead && scheduler->usual_ms == 0))
        return 1;
    for (const Task *task = first; task; task = task->own.next)
        waiting += !task->own.device;
    double share = ceil(waiting / (double)scheduler->device_count);
    return (size_t)fmin(first->on_lead ? waiting
                                       : fmin(ceil(LAUNCH_BATCH_MS / scheduler->usual_ms), share),
                        LAUNCH_BATCH_MOST);
}

static void send_batch(Scheduler *scheduler, Device *device, Task *first) {
    SCOPED_ARENA(arena);
    double slowdown = cards_slowdown(&scheduler->cards, device);
    size_t most = batch_size(scheduler, device, first);
    LaunchBatch batch = {0};
    for (Task *task = first; task && batch.count < most; task = task->own.next) {
        if (!task->variant || !may_take(scheduler, device, task) ||
            !device_holds(device, task->problem) || (batch.count && runs_alone(device, task)))
            continue;
        Launch *launch = LIST_ADD(&arena, &batch);
        *launch = (Launch){++scheduler->tickets, variant_runnable(task->variant, &arena),
                           task->sampling, task->instance};
        launch->sampling.best_ms *= slowdown;
        launch->sampling.cutoff_ms *= slowdown;
        task->own.device = device;
        task->own.ticket = launch->ticket;
    }
    device_launch(device, batch);
}

static void feed(Scheduler *scheduler, Device *device) {
    bool is_slow = scheduler->usual_ms == 0 || scheduler->usual_ms > LAUNCH_BATCH_MS;
    Task *task = next_task(scheduler, device);
    if (!task || !device_ready(device, task->problem) ||
        device->pending >= (is_slow ? 1 : BATCHES_AHEAD))
        return;
    if (task->variant)
        send_batch(scheduler, device, task);
    else
        finish(scheduler, device, task);
}

/* True if the device may take no task until the witness has run, on it or on another. */
static bool call_witness(Scheduler *scheduler, Device *device) {
    Cards *cards = &scheduler->cards;
    Card *card = card_of(cards, device);
    bool is_comparing = cards->is_current && cards_await_comparison(cards);
    bool is_due = card->chances || (is_comparing && card->witness_ms == 0);
    if (is_due && !card->is_testing && !device->pending && device_ready(device, cards->problem)) {
        cards->witness.ticket = ++scheduler->tickets;
        device_launch(device, (LaunchBatch){&cards->witness, 1});
        card->is_testing = true;
    }
    return is_due || is_comparing || card->is_testing;
}

/* A time from before the cards were compared cannot be scaled, so it is taken again. */
static void settle_success(Scheduler *scheduler, const Device *device, Task *task) {
    SCOPED_ARENA(arena);
    Cards *cards = &scheduler->cards;
    double slowdown = cards_slowdown(cards, device);
    bool is_wanted = task->on_lead ? !cards->problem : !cards->is_current;
    if (is_wanted && task->variant->plan.steps.items->kind == STEP_KERNEL &&
        !plan_has_launcher(&task->variant->plan) && !gpu_is_host(&device->hardware.facts)) {
        cards_adopt(cards, task->problem, variant_runnable(task->variant, &arena),
                    task->result.time_ms);
        cards->is_current = !task->on_lead;
    }
    task->result.time_ms /= slowdown;
    task->result.spread_ms /= slowdown;
    if (task->on_lead || !cards_await_comparison(cards))
        finish(scheduler, device, task);
}

/* A failure of the machine is tried again. */
static void settle_failure(Scheduler *scheduler, const Device *device, Task *task) {
    task->own.attempts += task->result.transient;
    if (!task->result.transient || task->own.attempts >= MAX_ATTEMPTS)
        finish(scheduler, device, task);
}

static void settle_task(Scheduler *scheduler, const Device *device, Task *task, Result result) {
    bool ended_worker = result.status == STATUS_CRASH || result.status == STATUS_TIMEOUT;
    task->result = result;
    schema_own(&as_result, &task->result, &task->variant->arena);
    if (result.status == STATUS_OK) {
        settle_success(scheduler, device, task);
    } else if (ended_worker && cards_doubt(&scheduler->cards, device)) {
        task->own.device = device;
        task->own.is_held = true;
    } else if (ended_worker && !task->on_lead && cards_may_differ(&scheduler->cards) &&
               !task->own.shunned) {
        task->own.shunned = device;
    } else {
        settle_failure(scheduler, device, task);
    }
}

/* A launch that has no result is given again. */
static void settle(Scheduler *scheduler, const Device *device, const Reply *reply) {
    for (Task *task = scheduler->queue, *next; task; task = next) {
        next = task->own.next;
        if (task->own.device != device || (task->own.ticket > reply->last_ticket && !reply->fatal))
            continue;
        task->own.device = NULL;
        task->own.is_held = false;
        EACH(outcome, reply->results) {
            bool is_unclaimed = outcome->ticket == RUNNING_UNKNOWN;
            Result result = outcome->result;
            result.transient |= is_unclaimed;
            if (outcome->ticket == task->own.ticket || (is_unclaimed && task->own.alone))
                settle_task(scheduler, device, task, result);
            task->own.alone |= is_unclaimed;
        }
    }
}

/* The card is sound, so the variants that crashed on it are to blame. */
static void release_held(Scheduler *scheduler, const Device *device) {
    for (Task *task = scheduler->queue, *next; task; task = next) {
        next = task->own.next;
        if (task->own.device != device || !task->own.is_held)
            continue;
        task->own.device = NULL;
        task->own.is_held = false;
        settle_failure(scheduler, device, task);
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
              reply->results.count ? reply->results.items->result.message : "its worker ends");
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

/* On the host device a variant shares the worker's memory, and may have spoilt it for a reference.
 * The problem then gets another try, in the new worker. */
static bool recover_from_loading(Device *device, Error *error) {
    bool is_suspect =
        gpu_is_host(&device->hardware.facts) && device->has_launched && error->kind == ERROR_CHECK;
    return device->state == DEVICE_LOADING && device_restart(device, error) && is_suspect;
}

static bool collect(Scheduler *scheduler, Device *device, Error *error) {
    SCOPED_ARENA(arena);
    Card *card = card_of(&scheduler->cards, device);
    Reply reply = {0};
    News news = device_collect(device, &reply, &arena, error);
    if (news == NEWS_REPLY && card->is_testing)
        news = hear_witness(scheduler, device, &reply, error);
    if (news == NEWS_ERROR)
        return device->state == DEVICE_LOST ? go_on_without(scheduler, device, error)
                                            : recover_from_loading(device, error);
    if (reply.warning && !scheduler->warned)
        error_warn("%s; the samples that it may have affected are taken again", reply.warning);
    scheduler->warned |= reply.warning != NULL;
    card->is_disturbed |= reply.warning != NULL;
    if (news == NEWS_REPLY)
        settle(scheduler, device, &reply);
    return true;
}

bool scheduler_step(Scheduler *scheduler, Workers others, double seconds, Error *error) {
    SCOPED_ARENA(arena);
    Workers all = {0};
    const Task *waiting = scheduler->queue;
    EACH(worker, others)
        *LIST_ADD(&arena, &all) = *worker;
    EACH_DEVICE(device, scheduler) {
        *LIST_ADD(&arena, &all) = &device->worker;
        if (!call_witness(scheduler, device))
            feed(scheduler, device);
    }
    worker_poll(all.items, all.count, scheduler->queue == waiting ? seconds : 0);
    EACH_DEVICE(device, scheduler)
    if (device->worker.ready && !collect(scheduler, device, error))
        return false;
    return true;
}
