#include "capture/relaunch.h"

#include "base/deadline.h"
#include "base/file.h"
#include "compile/trace.h"
#include "device/gpu.h"
#include "runtime/verdict.h"

#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A copy has so much room on either side, and is as aligned as its original. */
enum { MARGIN = 4 << 20, ALIGNMENT = 512 };
enum { UNSUPPORTED_PTX_VERSION = 222 };

static const Schema as_comparison =
    RECORD(ComparedRegion,
    FIELD(ComparedRegion, region, &as_integer),
    FIELD(ComparedRegion, type, &as_element_type),
    FIELD(ComparedRegion, bytes, &as_integer),
    FIELD(ComparedRegion, poison, &as_integer, OPTIONAL));

const Schema as_relaunch =
    RECORD(Relaunch,
    FIELD(Relaunch, shape, &as_integer),
    FIELD(Relaunch, geometry, &as_geometry, FLAT),
    FIELD(Relaunch, values, &as_text),
    FIELD(Relaunch, variables, LIST_OF(&as_integer)),
    FIELD(Relaunch, comparisons, LIST_OF(&as_comparison), OPTIONAL),
    FIELD(Relaunch, traced, &as_flag, OPTIONAL),
    FIELD(Relaunch, image, &as_image));

static const Schema as_touched = {FORM_ARRAY, sizeof(Touched), .item = &as_integer};

static const Schema as_footprint =
    RECORD(Footprint,
    FIELD(Footprint, read, &as_touched),
    FIELD(Footprint, written, &as_touched));

static const Schema as_agreement = RECORD(Agreement,
    FIELD(Agreement, complaint, &as_text, OPTIONAL),
    FIELD(Agreement, has_gaps, &as_flag),
    FIELD(Agreement, worst, &as_real),
    FIELD(Agreement, typical, &as_real));

const Schema as_relaunch_result =
    RECORD(RelaunchResult,
    FIELD(RelaunchResult, failure, &as_text, OPTIONAL),
    FIELD(RelaunchResult, footprints, LIST_OF(&as_footprint)),
    FIELD(RelaunchResult, agreements, LIST_OF(&as_agreement)));

typedef struct {
    RelaunchResult result;
    const RemoteError *complaint;
} RelaunchReply;

static const Schema as_reply = RECORD(RelaunchReply,
    FIELD(RelaunchReply, result, &as_relaunch_result),
    FIELD(RelaunchReply, complaint, POINTER_TO(&as_remote_error), OPTIONAL));

/* One region. */
typedef struct {
    gs_address original; /* as it was before the launch */
    gs_address block;    /* the working copy, with its margins */
    gs_address pointer;
} Copy;

/* The inside of the worker. */
typedef struct {
    const Relauncher *owner;
    gs_driver driver;
    const Snapshot *snapshot; /* that the copies are of */
    LIST(Copy) copies;
    DigestMap modules;
    Arena arena;
} Stage;

static bool succeeded(const Stage *stage, int status, Error *error) {
    return status == 0 || fail(error, ERROR_MISSING, "the captured launch cannot be set up: %s",
                               gs_driver_error(&stage->driver, status));
}

static bool add_copy(Stage *stage, const Region *region, Error *error) {
    SCOPED_BUFFER(data);
    const gs_driver *driver = &stage->driver;
    Copy *copy = LIST_ADD(&stage->arena, &stage->copies);
    bool is_made =
        snapshot_read(stage->snapshot, region, BEFORE_LAUNCH, buffer_extend(&data, region->bytes),
                      region->bytes, error) &&
        succeeded(stage, driver->allocate(&copy->original, region->bytes), error) &&
        succeeded(stage, driver->allocate(&copy->block, region->bytes + 2 * (size_t)MARGIN),
                  error) &&
        succeeded(stage, driver->upload(copy->original, data.data, region->bytes, NULL), error) &&
        succeeded(stage, driver->stream_wait(NULL), error);
    copy->pointer =
        copy->block + MARGIN - ((copy->block - (gs_address)region->address) % ALIGNMENT);
    return is_made;
}

static bool load_snapshot(Stage *stage, const Snapshot *snapshot, Error *error) {
    if (stage->snapshot == snapshot)
        return true;
    EACH(copy, stage->copies) {
        stage->driver.release(copy->original);
        stage->driver.release(copy->block);
    }
    stage->copies.items = NULL;
    stage->copies.count = 0;
    stage->snapshot = snapshot;
    EACH(region, snapshot->regions)
        if (!add_copy(stage, region, error))
            return false;
    return true;
}

static void *module_of(Stage *stage, const Image *image, Error *error) {
    SCOPED_BUFFER(bytes);
    void *module = digest_map_get(&stage->modules, image->hash);
    if (module ||
        !file_read(file_by_hash(&stage->arena, stage->owner->cache, image->hash), &bytes, error))
        return module;
    int status = stage->driver.module_load(&module, bytes.data);
    if (status == UNSUPPORTED_PTX_VERSION)
        status =
            trace_assemble(&bytes, error) ? stage->driver.module_load(&module, bytes.data) : -1;
    if (status < 0 || !succeeded(stage, status, error))
        return NULL;
    digest_map_set(&stage->modules, image->hash, module);
    return module;
}

static int restore(const Stage *stage, const Relaunch *request, void *module) {
    const gs_driver *driver = &stage->driver;
    const Region *regions = stage->snapshot->regions.items;
    EACH(copy, stage->copies)
        GS_TRY(driver->copy(copy->pointer, copy->original,
                            regions[POSITION(copy, stage->copies)].bytes, NULL));
    EACH(each, request->comparisons)
        GS_TRY(each->poison ? driver->set8(stage->copies.items[each->region].pointer,
                                           (unsigned char)each->poison, each->bytes, NULL)
                            : 0);
    EACH(region, request->variables) {
        const char *name = request->image.names.items[1 + POSITION(region, request->variables)];
        gs_address address = 0;
        size_t room = 0;
        GS_TRY(driver->module_global(&address, &room, module, name));
        GS_TRY(driver->copy(address, stage->copies.items[*region].original,
                            LESSER(room, regions[*region].bytes), NULL));
    }
    return 0;
}

static void **parameters_of(const Stage *stage, const char *values, Arena *arena) {
    ParameterSpans spans = stage->owner->kernel->parameters;
    char *block = arena_new(arena, strlen(values) / 2 + 1, 1);
    void **each = arena_new(arena, spans.count + 1, sizeof *each);
    for (size_t i = 0; i < strlen(values) / 2; i++)
        block[i] = (char)strtol((char[]){values[2 * i], values[2 * i + 1], '\0'}, NULL, 16);
    EACH(copy, stage->copies) {
        const Region *region = &stage->snapshot->regions.items[POSITION(copy, stage->copies)];
        if (!*region->variable)
            memcpy(block + region->offset, &copy->pointer, sizeof(gs_address));
    }
    EACH(span, spans)
        each[POSITION(span, spans)] = block + span->offset;
    return each;
}

static Touched touched_from(TraceRange range, gs_address pointer) {
    return range.end ? (Touched){(int64_t)(range.first - pointer), (int64_t)(range.end - pointer)}
                     : (Touched){0};
}

static int launch_traced(const Stage *stage, void *module, void *function, const gs_shape *geometry,
                         void **parameters, RelaunchResult *result, Arena *arena) {
    const gs_driver *driver = &stage->driver;
    TraceWindow windows[TRACE_MOST_WINDOWS + 1] = {0};
    size_t count = LESSER(stage->copies.count, TRACE_MOST_WINDOWS);
    gs_address variable = 0;
    for (size_t i = 0; i < count; i++) {
        gs_address start = stage->copies.items[i].block;
        gs_address end = start + stage->snapshot->regions.items[i].bytes + 2 * (size_t)MARGIN;
        windows[i] = (TraceWindow){{start, end}, {UINT64_MAX}, {UINT64_MAX}};
    }
    GS_TRY(driver->module_global(&variable, &(size_t){0}, module, TRACE_VARIABLE));
    GS_TRY(driver->upload(variable, windows, sizeof windows, NULL));
    GS_TRY(gs_enqueue(driver, NULL, function, geometry, parameters));
    GS_TRY(driver->download(windows, variable, sizeof windows, NULL));
    GS_TRY(driver->stream_wait(NULL));
    for (size_t i = 0; i < count; i++)
        *LIST_ADD(arena, &result->footprints) =
            (Footprint){touched_from(windows[i].read, stage->copies.items[i].pointer),
                        touched_from(windows[i].written, stage->copies.items[i].pointer)};
    return 0;
}

static int launch(const Stage *stage, const Relaunch *request, void *module, RelaunchResult *result,
                  Arena *arena) {
    const gs_driver *driver = &stage->driver;
    void **parameters = parameters_of(stage, request->values, arena);
    void *function = NULL;
    GS_TRY(gs_find_kernel(driver, module, request->image.names.items[0], &function));
    GS_TRY(restore(stage, request, module));
    if (request->traced)
        return launch_traced(stage, module, function, &request->geometry, parameters, result,
                             arena);
    GS_TRY(gs_enqueue(driver, NULL, function, &request->geometry, parameters));
    return driver->stream_wait(NULL);
}

static bool compare(const Stage *stage, const ComparedRegion *asked, Agreement *found, Arena *arena,
                    Error *error) {
    static Buffer got;
    static Buffer want;
    gs_verdict verdict = {"it", asked->type, element_types[asked->type].rule,
                          .count = asked->bytes / gs_size_of(asked->type)};
    got.size = want.size = 0;
    if (!succeeded(stage,
                   stage->driver.download(buffer_extend(&got, asked->bytes),
                                          stage->copies.items[asked->region].pointer, asked->bytes,
                                          NULL),
                   error) ||
        !snapshot_read(stage->snapshot, &stage->snapshot->regions.items[asked->region],
                       AFTER_LAUNCH, buffer_extend(&want, asked->bytes), asked->bytes, error) ||
        !succeeded(stage, stage->driver.stream_wait(NULL), error))
        return false;
    verdict.rule.scales_abs = gs_is_real(asked->type);
    if (memcmp(got.data, want.data, asked->bytes) == 0 ||
        gs_verdict_compare(&verdict, got.data, want.data, verdict.count))
        return true;
    const gs_tally *tally = &verdict.findings.tally;
    *found = (Agreement){arena_text(arena, verdict.complaint),
                         tally->not_finite || tally->unwritten, fmin(tally->worst, 1e300),
                         fmin(sqrt(verdict.want.squares / (double)verdict.count), 1e300)};
    return true;
}

static bool serve(Stage *stage, const Relaunch *request, RelaunchResult *result, Arena *arena,
                  Error *error) {
    void *module = module_of(stage, &request->image, error);
    if (!module ||
        !load_snapshot(stage, stage->owner->kernel->shapes.items[request->shape].snapshot, error))
        return false;
    deadline_set(stage->owner->timeout);
    int status = launch(stage, request, module, result, arena);
    deadline_set(0);
    result->failure = status ? gs_driver_error(&stage->driver, status) : NULL;
    EACH(asked, request->comparisons)
        if (!status && !compare(stage, asked, LIST_ADD(arena, &result->agreements), arena, error))
            return false;
    return true;
}

/* What a kernel prints is of no interest here. */
static void service(int channel, const void *context) {
    static Stage stage;
    Error error;
    int device = 0;
    stage.owner = context;
    bool is_usable =
        (freopen("/dev/null", "w", stdout) || file_cannot("open", "/dev/null", &error)) &&
        gpu_open_driver(&stage.driver, stage.owner->device, &error) &&
        gpu_find(&stage.driver, stage.owner->ordinal, NULL, &device, &error) &&
        succeeded(&stage, gs_use_device(&stage.driver, device), &error);
    for (bool alive = true; alive;) {
        SCOPED_ARENA(arena);
        Relaunch request = {0};
        RelaunchReply reply = {0};
        if (!channel_receive(channel, &as_relaunch, &request, &arena))
            return;
        is_usable = is_usable && serve(&stage, &request, &reply.result, &arena, &error);
        RemoteError complaint = {error.kind, error.message};
        reply.complaint = is_usable ? NULL : &complaint;
        alive = channel_send(channel, TYPED(as_reply, &reply));
    }
}

bool relaunch_run(Relauncher *self, const Relaunch *request, RelaunchResult *result, Arena *arena,
                  Error *error) {
    RelaunchReply reply = {0};
    if (!self->worker.pid && !worker_start(&self->worker, service, self, error))
        return false;
    if (!channel_send(self->worker.channel, TYPED(as_relaunch, request)) ||
        !channel_receive(self->worker.channel, &as_reply, &reply, arena)) {
        int signal = worker_stop(&self->worker) - ERROR_SIGNAL;
        reply.result.failure =
            signal == SIGALRM
                ? arena_format(arena,
                               "still running after %g s; if that is expected, raise --timeout",
                               self->timeout)
                : arena_text(arena, strsignal(signal));
    }
    *result = reply.result;
    if (result->failure) /* a fault spoils the context */
        relaunch_stop(self);
    return process_check(error) && (!reply.complaint || fail(error, (int)reply.complaint->kind,
                                                             "%s", reply.complaint->message));
}

void relaunch_stop(Relauncher *self) {
    worker_stop(&self->worker);
}
