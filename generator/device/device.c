#include "device/device.h"

#include "base/file.h"
#include "device/dataset.h"

#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static bool spawn(Device *device, Error *error) {
    device->loaded = (Digest){0};
    device->pending = 0;
    device->has_launched = false;
    *device->pulse = (gs_pulse){RUNNING_UNKNOWN};
    device->state = worker_start(&device->worker, device->service, device, error) ? DEVICE_STARTING
                                                                                  : DEVICE_LOST;
    return device->state == DEVICE_STARTING;
}

bool device_start(Device *device, Error *error) {
    device->pulse =
        mmap(NULL, PULSE_BYTES, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    bool made = device->pulse != MAP_FAILED;
    for (size_t i = 0; i < DATASET_COUNT; i++)
        made &= (device->datasets[i] = process_memory_file()) >= 0;
    return (made || file_cannot("make", "a file in memory", error)) && spawn(device, error);
}

bool device_restart(Device *device, Error *error) {
    worker_stop(&device->worker);
    return spawn(device, error);
}

void device_dismiss(const Device *device) {
    if (device->worker.pid)
        kill(device->worker.pid, SIGKILL);
}

/* The datasets are freed while the driver is still busy with the worker's context. */
void device_stop(Device *device) {
    device_dismiss(device);
    for (size_t i = 0; i < DATASET_COUNT; i++) {
        worker_stop(&device->precomputers[i]);
        if (ftruncate(device->datasets[i], 0) == 0)
            close(device->datasets[i]);
    }
    worker_stop(&device->worker);
    munmap((void *)device->pulse, PULSE_BYTES);
    arena_free(&device->arena);
}

bool device_greet(Device *device, Error *error) {
    while (device->state == DEVICE_STARTING && process_check(error)) {
        worker_poll((Worker *[]){&device->worker}, 1, 1);
        if (device->worker.ready)
            device_collect(device, &(Reply){0}, &device->arena, error);
    }
    return device->state == DEVICE_READY;
}

bool device_probe(const char *kind, int ordinal, Hardware *hardware, Arena *arena, Error *error) {
    SCOPED(device_stop) Device device = {NULL, kind, ordinal, .service = device_service};
    bool greeted = device_start(&device, error) && device_greet(&device, error);
    *hardware = device.hardware;
    schema_own(&as_hardware, hardware, arena);
    return greeted;
}

/* A dead worker shows up in the next poll. */
static void send(Device *device, Request request) {
    if (!device->pending)
        device->since = process_clock();
    channel_send(device->worker.channel, TYPED(as_request, &request));
}

bool device_ready(Device *device, const Problem *problem) {
    if (device->state == DEVICE_READY && !device->pending && !device_holds(device, problem)) {
        device->loaded = problem->key;
        device->dataset = problem->dataset;
        device->state = DEVICE_LOADING;
        send(device, (Request){.problem = problem});
    }
    return device->state == DEVICE_READY && device_holds(device, problem);
}

void device_launch(Device *device, LaunchBatch batch) {
    send(device, (Request){.batch = batch});
    device->pending++;
    device->has_launched = true;
    device->runs_launchers |= plan_has_launcher(&batch.items->runnable.plan);
}

typedef struct {
    const Device *device;
    const Problem *problem;
} DatasetJob;

static void precompute(int channel, const void *context) {
    const DatasetJob *recipe = context;
    const Problem *problem = recipe->problem;
    Dataset dataset;
    Error unheard;
    (void)channel;
    if (dataset_map(&dataset, recipe->device->datasets[problem->dataset], problem, &unheard) &&
        dataset_compute(&dataset, recipe->device->job, problem, &unheard))
        dataset_unmap(&dataset);
}

void device_precompute(Device *device, const Problem *problem) {
    worker_stop(&device->precomputers[problem->dataset]);
    worker_start(&device->precomputers[problem->dataset], precompute,
                 &(DatasetJob){device, problem}, &(Error){0});
}

News device_lose(Device *device) {
    worker_stop(&device->worker);
    device->state = DEVICE_LOST;
    return NEWS_ERROR;
}

/* A kernel on the host device can raise these. Any other end comes from outside. */
static bool is_fault(int signal) {
    return signal == SIGSEGV || signal == SIGBUS || signal == SIGILL || signal == SIGFPE ||
           signal == SIGTRAP || signal == SIGABRT;
}

static Result verdict_on_death(Device *device, int signal) {
    Result result = {.bench_ms = 1e3 * (process_clock() - device->since),
                     .timeout_s = signal == SIGALRM ? device->limits.launch : 0,
                     .transient = signal != SIGALRM && !is_fault(signal) &&
                                  (signal > 0 || !device->runs_launchers)};
    if (signal == SIGALRM)
        result_set_failure(&result, &device->arena, STATUS_TIMEOUT,
                           "still running after %g s; if that is expected, raise --timeout",
                           result.timeout_s);
    else
        result_set_failure(&result, &device->arena, STATUS_CRASH, "%s",
                           signal == SIGILL   ? "a trap or a misaligned address"
                           : is_fault(signal) ? strsignal(signal)
                           : signal > 0
                               ? "its worker was killed each time; did it use up the memory?"
                               : "it ended the process");
    return result;
}

static bool blame_reference(const Device *device, int signal, const char *cause, Error *error) {
    if (signal != SIGALRM)
        return fail(error, ERROR_CHECK,
                    "the reference or `init` crashed (%s); check its parameters against `args`",
                    cause);
    if (device->pulse->ticket == RUNNING_C)
        return fail(error, ERROR_CHECK,
                    "the reference or `init` had not finished after %g s; if that is expected, "
                    "raise --reference-timeout",
                    device->limits.reference);
    return fail(error, ERROR_CHECK,
                "the reference kernel or baseline had not finished after %g s; raise --timeout",
                device->limits.launch);
}

static News on_death(Device *device, Error *error) {
    int signal = worker_stop(&device->worker) - ERROR_SIGNAL;
    const char *cause = signal > 0 ? strsignal(signal) : "it exited";
    if (device->state == DEVICE_STARTING ||
        (device->state == DEVICE_LOADING && signal == SIGKILL)) {
        error_set(error, ERROR_MISSING,
                  "its worker died while getting ready (%s); is there enough memory?", cause);
        return device_lose(device);
    }
    if (device->state == DEVICE_LOADING) {
        blame_reference(device, signal, cause, error);
        return NEWS_ERROR;
    }
    device->verdict = (Reply){.fatal = true};
    *LIST_ADD(&device->arena, &device->verdict.results) =
        (LaunchResult){device->pulse->tainted ? RUNNING_UNKNOWN : device->pulse->ticket,
                       verdict_on_death(device, signal)};
    return spawn(device, error) ? NEWS_NONE : NEWS_ERROR;
}

static News on_greeting(Device *device, Reply *reply) {
    if (!device->hardware.driver) {
        device->hardware = *reply->hardware;
        schema_own(&as_hardware, &device->hardware, &device->arena);
    }
    *reply = device->verdict;
    device->verdict = (Reply){0};
    return reply->fatal ? NEWS_REPLY : NEWS_NONE;
}

static News on_result(Device *device, const Reply *reply, Error *error) {
    device->pending--;
    if (!reply->fatal)
        return NEWS_REPLY;
    worker_stop(&device->worker);
    device->verdict = *reply;
    schema_own(&as_reply, &device->verdict, &device->arena);
    return spawn(device, error) ? NEWS_NONE : NEWS_ERROR;
}

News device_collect(Device *device, Reply *reply, Arena *arena, Error *error) {
    DeviceState state = device->state;
    device->worker.ready = false;
    if (!channel_receive(device->worker.channel, &as_reply, reply, arena))
        return on_death(device, error);
    if (reply->complaint) {
        error_set(error, (int)reply->complaint->kind, "%s", reply->complaint->message);
        return error->kind == ERROR_MISSING ? device_lose(device) : NEWS_ERROR;
    }
    device->state = DEVICE_READY;
    if (state == DEVICE_STARTING)
        return on_greeting(device, reply);
    double now = process_clock();
    *(state == DEVICE_LOADING ? &device->load_seconds : &device->busy_seconds) +=
        now - device->since;
    device->since = now;
    if (state != DEVICE_LOADING)
        return on_result(device, reply, error);
    device->loading = *reply;
    schema_own(&as_reply, &device->loading, &device->arena);
    return NEWS_NONE;
}
