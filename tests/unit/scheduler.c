/* The scheduler, with a fake worker in place of each device. A task's grid says what it does. */
#include "tune/scheduler/scheduler.h"
#include "unit.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

typedef enum { PASSES, IS_WRONG, CRASHES, HANGS, IS_KILLED_ONCE, WAITS_FOR_THE_REST } Behaviour;

enum { MOST_TASKS = 40 };

/* What the workers and the test share. */
typedef struct {
    _Atomic int starts;
    _Atomic int loads;
    _Atomic int launches[2]; /* by card */
    _Atomic bool has_killed;
    _Atomic bool may_finish;
    _Atomic bool is_broken[2];
    double slowdown[2];
} Machine;

static Machine *machine;

static Result run_launch(const Device *device, const Launch *launch) {
    const Step *step = launch->runnable.plan.steps.items;
    Behaviour behaviour = (Behaviour)step->grid[0].number;
    device->pulse->ticket = launch->ticket;
    machine->launches[device->ordinal]++;
    if (behaviour == CRASHES || machine->is_broken[device->ordinal])
        raise(SIGTRAP);
    if (behaviour == HANGS)
        raise(SIGALRM); /* as the worker's deadline does */
    if (behaviour == IS_KILLED_ONCE && !machine->has_killed) {
        machine->has_killed = true;
        raise(SIGKILL);
    }
    for (int waited = 0; behaviour == WAITS_FOR_THE_REST && !machine->may_finish && waited < 20000;
         waited++)
        usleep(1000);
    double ms = (double)step->grid[1].number * machine->slowdown[device->ordinal];
    return (Result){behaviour == IS_WRONG ? STATUS_WRONG : STATUS_OK, .time_ms = ms, .bench_ms = 1};
}

static void fake_service(int channel, const void *context) {
    const Device *device = context;
    Hardware hardware = {{"a card", "sm_90"}, "1"};
    signal(SIGTRAP, SIG_DFL);
    machine->starts++;
    for (bool alive = channel_send(channel, TYPED(as_reply, &(Reply){&hardware})); alive;) {
        SCOPED_ARENA(arena);
        Request request = {0};
        Reply reply = {0};
        if (!channel_receive(channel, &as_request, &request, &arena))
            return;
        if (request.problem && request.problem->nudge < 0)
            raise(SIGTRAP);
        machine->loads += request.problem != NULL;
        reply.reference_ms = request.problem ? request.problem->nudge : 0;
        EACH(launch, request.batch) {
            *LIST_ADD(&arena, &reply.results) =
                (LaunchResult){launch->ticket, run_launch(device, launch)};
            reply.last_ticket = launch->ticket;
        }
        alive = channel_send(channel, TYPED(as_reply, &reply));
    }
}

typedef struct {
    Scheduler scheduler;
    Job job;
    Problem
        problem; /* its `nudge` is the time of its reference, which crashes if that is negative */
    Variant variants[MOST_TASKS];
    Task tasks[MOST_TASKS];
    size_t count;
    Error error;
} Fixture;

static void open_fixture(Fixture *self, size_t cards) {
    machine =
        mmap(NULL, sizeof *machine, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    machine->slowdown[0] = machine->slowdown[1] = 1;
    self->problem = (Problem){digest_of_text("first"), .nudge = 7};
    assert_true(scheduler_open(&self->scheduler, &(DeviceChoice){"cuda", {0, 1}, cards},
                               (Device){&self->job, .limits = {3, 3}, fake_service}, &self->error));
    assert_true(scheduler_greet(&self->scheduler, &self->error));
}

static void close_fixture(Fixture *self) {
    scheduler_close(&self->scheduler);
    for (size_t i = 0; i < self->count; i++)
        variant_free(&self->variants[i]);
    munmap(machine, sizeof *machine);
}

/* Each takes one millisecond more than the one before. */
static Task *submit(Fixture *self, Behaviour behaviour, bool on_lead) {
    Variant *variant = &self->variants[self->count];
    Task *task = &self->tasks[self->count++];
    *LIST_ADD(&variant->arena, &variant->plan.steps) =
        (Step){.grid = {{behaviour}, {(int64_t)self->count}}};
    *task = (Task){variant, .problem = &self->problem, .on_lead = on_lead};
    scheduler_submit(&self->scheduler, task);
    return task;
}

/* NULL after an error. */
static Task *take(Fixture *self) {
    for (double end = process_clock() + 60; process_clock() < end;) {
        Task *task = scheduler_take(&self->scheduler);
        if (task || !scheduler_step(&self->scheduler, (Workers){0}, 0.1, &self->error))
            return task;
    }
    fail_msg("no task came back");
    return NULL;
}

static void take_all(Fixture *self) {
    while (self->scheduler.queue || self->scheduler.finished)
        assert_non_null(take(self));
}

static void assert_passed(const Fixture *self, const Task *task) {
    assert_int_equal(task->result.status, STATUS_OK);
    assert_float_equal(task->result.time_ms, (double)(task - self->tasks + 1), 1e-6);
}

TEST(each_task_comes_back_once_with_its_own_result) {
    SCOPED(close_fixture) Fixture self = {0};
    open_fixture(&self, 1);
    for (int i = 0; i < MOST_TASKS; i++)
        submit(&self, i == 5 ? IS_WRONG : PASSES, false);
    for (int i = 0; i < MOST_TASKS; i++)
        assert_ptr_equal(take(&self), &self.tasks[i]);
    assert_null(self.scheduler.queue);
    assert_int_equal(self.tasks[5].result.status, STATUS_WRONG);
    assert_passed(&self, &self.tasks[MOST_TASKS - 1]);
    assert_float_equal(self.tasks[0].reference_ms, 7, 0);
    assert_int_equal(machine->launches[0], MOST_TASKS);
    assert_int_equal(machine->loads, 1);
}

TEST(a_crash_or_a_hang_costs_one_task_and_one_worker) {
    const Behaviour faults[] = {CRASHES, HANGS};
    for (size_t i = 0; i < COUNT_OF(faults); i++) {
        SCOPED(close_fixture) Fixture self = {0};
        open_fixture(&self, 1);
        for (int k = 0; k < 8; k++)
            submit(&self, k == 4 ? faults[i] : PASSES, false);
        take_all(&self);
        const Result *result = &self.tasks[4].result;
        assert_int_equal(result->status, faults[i] == HANGS ? STATUS_TIMEOUT : STATUS_CRASH);
        assert_float_equal(result->timeout_s, faults[i] == HANGS ? 3 : 0, 0);
        assert_false(result->transient);
        for (int k = 0; k < 8; k++)
            if (k != 4)
                assert_passed(&self, &self.tasks[k]);
        assert_int_equal(machine->starts, 2);
    }
}

TEST(a_worker_that_is_killed_is_restarted_and_no_task_is_blamed) {
    SCOPED(close_fixture) Fixture self = {0};
    open_fixture(&self, 1);
    const Task *task = submit(&self, IS_KILLED_ONCE, false);
    take_all(&self);
    assert_passed(&self, task);
    assert_int_equal(machine->starts, 2);
    assert_int_equal(machine->loads, 2);
}

TEST(a_lost_card_gives_its_tasks_to_the_other_and_the_last_one_is_an_error) {
    SCOPED(close_fixture) Fixture self = {0};
    open_fixture(&self, 2);
    submit(&self, PASSES, false);
    take_all(&self);
    machine->is_broken[0] = true;
    for (int i = 0; i < 20; i++)
        submit(&self, PASSES, i == 0);
    take_all(&self);
    for (size_t i = 0; i < self.count; i++)
        assert_passed(&self, &self.tasks[i]);
    assert_int_equal(self.scheduler.devices[0].state, DEVICE_LOST);
    assert_int_equal(scheduler_lead(&self.scheduler)->ordinal, 1);
    machine->is_broken[1] = true;
    submit(&self, PASSES, false);
    assert_null(take(&self));
    assert_int_equal(self.error.kind, ERROR_MISSING);
    assert_contains(self.error.message, "cuda:1: a variant that is known to be good fails");
}

TEST(results_may_come_out_of_order_and_a_slow_card_is_scaled) {
    SCOPED(close_fixture) Fixture self = {0};
    open_fixture(&self, 2);
    machine->slowdown[1] = 2;
    submit(&self, PASSES, false);
    take_all(&self);
    const Task *slow = submit(&self, WAITS_FOR_THE_REST, false);
    const Task *quick = submit(&self, PASSES, false);
    assert_ptr_equal(take(&self), quick);
    machine->may_finish = true;
    assert_ptr_equal(take(&self), slow);
    assert_passed(&self, slow);
    assert_passed(&self, quick);
}

TEST(tasks_for_the_lead_all_run_on_one_card) {
    SCOPED(close_fixture) Fixture self = {0};
    open_fixture(&self, 2);
    for (int i = 0; i < MOST_TASKS; i++)
        submit(&self, PASSES, true);
    take_all(&self);
    assert_int_equal(machine->launches[0], MOST_TASKS);
    assert_int_equal(machine->launches[1], 0);
}

TEST(a_reference_that_crashes_is_an_error_after_which_the_device_serves_again) {
    SCOPED(close_fixture) Fixture self = {0};
    Task load = {.problem = &(Problem){digest_of_text("second"), .nudge = -1}};
    open_fixture(&self, 1);
    scheduler_submit(&self.scheduler, &load);
    assert_null(take(&self));
    assert_contains(self.error.message, "the reference or `init` crashed");
    scheduler_clear(&self.scheduler);
    load.problem = &self.problem;
    scheduler_submit(&self.scheduler, &load);
    assert_ptr_equal(take(&self), &load);
    assert_float_equal(load.reference_ms, 7, 0);
    assert_int_equal(machine->launches[0], 0);
}

RUN_ALL(RUN(each_task_comes_back_once_with_its_own_result),
        RUN(a_crash_or_a_hang_costs_one_task_and_one_worker),
        RUN(a_worker_that_is_killed_is_restarted_and_no_task_is_blamed),
        RUN(a_lost_card_gives_its_tasks_to_the_other_and_the_last_one_is_an_error),
        RUN(results_may_come_out_of_order_and_a_slow_card_is_scaled),
        RUN(tasks_for_the_lead_all_run_on_one_card),
        RUN(a_reference_that_crashes_is_an_error_after_which_the_device_serves_again))
