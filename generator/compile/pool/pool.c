#include "compile/pool/pool.h"

#include "base/file.h"
#include "compile/batch/batch.h"
#include "compile/pool/cache.h"
#include "model/identity.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 3 };

/* Units that may share a batch. */
typedef struct Family {
    const char *folder;
    Digest sources;
    Batching batching;
    double misjudged; /* members that failed in a batch, and then compiled alone */
} Family;

void pool_open(Pool *pool, Toolchain *toolchain, size_t workers, size_t most, double timeout) {
    *pool = (Pool){toolchain, timeout, most ? LESSER(most, BATCH_MOST) : BATCH_MOST,
                   memory_new(workers, sizeof(WorkerSlot)), workers};
}

void pool_close(Pool *pool) {
    for (size_t i = 0; i < pool->worker_count; i++)
        if (pool->workers[i].worker.pid)
            kill(pool->workers[i].worker.pid,
                 SIGKILL); /* all first, so that they end side by side */
    pool_cancel(pool);
    for (size_t i = 0; i < pool->worker_count; i++)
        worker_stop(&pool->workers[i].worker);
    free(pool->workers);
    free(pool->waiting);
    digest_map_free(&pool->builds);
    digest_map_free(&pool->families);
    arena_free(&pool->arena);
}

static void settle(Build *build, BuildState state) {
    arena_free(&build->unit_arena);
    build->state = state;
}

static void enqueue(Pool *pool, Build *build) {
    build->state = BUILD_WAITING;
    pool->waiting = memory_grow(pool->waiting, pool->waiting_count, sizeof(Build *));
    pool->waiting[pool->waiting_count++] = build;
}

/* With a library of templates, nearly all the time goes to headers, and no trial is needed to know
 * that. Other sources go one by one until some have been timed. */
static Batching first_guess(const Pool *pool, const Unit *unit) {
    SCOPED(scan_free) Scan scan = {0};
    bool is_heavy = scan_unit(&scan, pool->toolchain->folder, unit, &(Error){0}) &&
                    (unit->compiler == COMPILER_NVCC || scan.files.count > 100);
    EACH(name, scan.foreign)
        is_heavy |= unit->compiler == COMPILER_NVRTC && strchr(*name, '/');
    if (is_heavy)
        return (Batching){pool->most, 1500, 75};
    return (Batching){pool->most, unit->compiler == COMPILER_HOST || scan.foreign.count ? 150 : 40};
}

static Family *family_of(Pool *pool, const Unit *unit, Pairs files) {
    Digest key = DIGEST(batch_family(unit).hex, pool->toolchain->folder);
    Family *family = digest_map_get(&pool->families, key);
    if (!family) {
        family =
            arena_copy(&pool->arena,
                       &(Family){path_absolute(&pool->arena, pool->toolchain->folder),
                                 typed_digest(TYPED(as_pairs, &files)), first_guess(pool, unit)},
                       sizeof *family);
        digest_map_set(&pool->families, key, family);
    }
    return family;
}

static bool serves(const Build *build, CompileMode mode) {
    bool has_started = build->state == BUILD_RUNNING || build->state == BUILD_DONE;
    return mode == COMPILE_BATCHED || !has_started || build->mode == COMPILE_ALONE;
}

static Build *new_build(Pool *pool, Digest key, CompileMode mode) {
    Build *build = arena_new(&pool->arena, 1, sizeof *build);
    build->key = key;
    bool is_alone = cache_find(pool->toolchain, key, &build->binary, &pool->arena);
    build->mode = is_alone || pool->most == 1 ? COMPILE_ALONE : mode;
    if (is_alone ||
        (build->mode == COMPILE_BATCHED &&
         cache_find(pool->toolchain, cache_batched_key(key), &build->binary, &pool->arena)))
        build->state = BUILD_DONE;
    digest_map_set(&pool->builds, DIGEST(key.hex, pool->toolchain->folder), build);
    return build;
}

Build *pool_request(Pool *pool, const Unit *unit, CompileMode mode, Error *error) {
    SCOPED_ARENA(arena);
    Pairs files = {0};
    const char *version = toolchain_version(pool->toolchain, unit->compiler, error);
    if (!version ||
        !toolchain_add_sources(pool->toolchain, unit, SOURCES_NAMED, &files, &arena, error))
        return NULL;
    Digest key = identity_of_binary(
        unit, files,
        arena_format(&arena, "%s%s", version, toolchain_surroundings(pool->toolchain, unit).hex));
    Build *build = digest_map_get(&pool->builds, DIGEST(key.hex, pool->toolchain->folder));
    if (!build || !serves(build, mode))
        build = new_build(pool, key, mode);
    if (mode == COMPILE_ALONE)
        build->mode = mode;
    if (build->state == BUILD_IDLE) {
        build->family = family_of(pool, unit, files);
        build->unit = *unit;
        schema_own(&as_unit, &build->unit, &build->unit_arena);
        enqueue(pool, build);
    }
    if (mode == COMPILE_BATCHED && build->family)
        pool->latest = build->family;
    return build;
}

size_t pool_appetite(const Pool *pool) {
    return pool->latest
               ? batching_appetite(&pool->latest->batching, pool->waiting_count, pool->worker_count)
               : 1;
}

static Binary binary_after_death(Pool *pool, WorkerSlot *slot) {
    int signal = worker_stop(&slot->worker) - ERROR_SIGNAL;
    if (signal == SIGALRM)
        return (Binary){.blame = BLAME_TIME_LIMIT,
                        .log = arena_format(&pool->arena,
                                            "error: the compiler had not finished after %g s; "
                                            "simplify the kernel, or raise --compile-timeout",
                                            pool->timeout)};
    return (Binary){.blame = BLAME_MACHINE,
                    .log = arena_format(
                        &pool->arena,
                        "error: the compile worker died (%s); if memory ran out, try fewer --jobs",
                        signal > 0 ? strsignal(signal) : "it exited")};
}

static void finish_alone(Pool *pool, Build *build, Binary binary) {
    Family *family = build->family;
    if (binary.blame == BLAME_MACHINE && ++build->attempts < MAX_ATTEMPTS) {
        enqueue(pool, build);
        return;
    }
    if (binary.blame)
        family->batching.failed++;
    else
        batching_learn(&family->batching, 1, binary.compile_ms);
    if (build->suspected && !binary.blame && ++family->misjudged > family->batching.batched + 2)
        family->batching.limit = 1;
    build->binary = binary;
    settle(build, BUILD_DONE);
    pool->compiled++;
}

/* A batch's failure is a result for none of them. Suspects go alone, which gives each its own log.
 * With no suspect, the batch itself was too much, as with constants that together overflow. */
static void finish_batch(Pool *pool, const WorkerSlot *slot, const CompileReply *reply,
                         bool answered) {
    Batching *batching = &slot->builds[0]->family->batching;
    if (reply->binaries.count)
        batching_learn(batching, slot->count,
                       reply->binaries.items[0].compile_ms * (double)slot->count);
    else if (answered && !reply->suspects.count)
        batching->limit = reply->inseparable ? 1 : LESSER(batching->limit, slot->count / 2);
    EACH(suspect, reply->suspects)
        slot->builds[*suspect]->suspected = true;
    for (size_t i = 0; i < slot->count; i++) {
        Build *build = slot->builds[i];
        if (!answered || build->suspected)
            build->mode = COMPILE_ALONE;
        if (!reply->binaries.count) {
            enqueue(pool, build);
            continue;
        }
        build->binary = reply->binaries.items[i];
        settle(build, BUILD_DONE);
        pool->compiled++;
    }
}

static void abandon(WorkerSlot *slot) {
    worker_stop(&slot->worker);
    while (slot->count)
        settle(slot->builds[--slot->count], BUILD_IDLE);
}

static bool collect(Pool *pool, WorkerSlot *slot, Error *error) {
    CompileReply reply = {0};
    bool answered = slot->count &&
                    channel_receive(slot->worker.channel, &as_compile_reply, &reply, &pool->arena);
    slot->worker.ready = false;
    if (!slot->count || reply.complaint) {
        abandon(slot);
        return !reply.complaint ||
               fail(error, (int)reply.complaint->kind, "%s", reply.complaint->message);
    }
    Binary death = answered ? (Binary){0} : binary_after_death(pool, slot);
    pool->busy_seconds += process_clock() - slot->since;
    pool->compilations++;
    if (slot->count > 1)
        finish_batch(pool, slot, &reply, answered);
    else
        finish_alone(pool, slot->builds[0], answered ? reply.binaries.items[0] : death);
    slot->count = 0;
    return true;
}

static bool goes_with(const Build *build, const Build *leader) {
    return build == leader || (build->family == leader->family && build->mode == COMPILE_BATCHED &&
                               leader->mode == COMPILE_BATCHED);
}

/* Gives the worker the build of the highest priority, with others of its family. It may wait. */
static void fill(Pool *pool, WorkerSlot *slot, size_t idle) {
    Build *leader = pool->waiting[0];
    size_t kin = 0;
    size_t kept = 0;
    for (size_t i = 1; i < pool->waiting_count; i++)
        leader = pool->waiting[i]->priority > leader->priority ? pool->waiting[i] : leader;
    for (size_t i = 0; i < pool->waiting_count; i++)
        kin += goes_with(pool->waiting[i], leader);
    const Batching *batching = &leader->family->batching;
    size_t size = batching_size(batching, kin, idle, pool->worker_count);
    if (pool->expecting && leader->mode == COMPILE_BATCHED &&
        size < batching_appetite(batching, kin, pool->worker_count) &&
        (double)size * batching->each_ms < 3 * batching->fixed_ms)
        return;
    slot->builds[slot->count++] = leader;
    for (size_t i = 0; i < pool->waiting_count; i++) {
        Build *build = pool->waiting[i];
        if (build != leader && slot->count < size && goes_with(build, leader))
            slot->builds[slot->count++] = build;
        else if (build != leader)
            pool->waiting[kept++] = build;
    }
    pool->waiting_count = kept;
}

/* A dead worker shows up in the next poll. */
static bool request(Pool *pool, WorkerSlot *slot, Error *error) {
    SCOPED_ARENA(arena);
    const Family *family = slot->builds[0]->family;
    CompileRequest request = {family->folder, .sources = family->sources, .timeout = pool->timeout};
    if (slot->count > 1)
        request.timeout = fmin(pool->timeout, batching_patience_s(&family->batching, slot->count));
    for (size_t i = 0; i < slot->count; i++) {
        slot->builds[i]->state = BUILD_RUNNING;
        slot->builds[i]->mode = slot->count > 1 ? COMPILE_BATCHED : COMPILE_ALONE;
        *LIST_ADD(&arena, &request.units) = slot->builds[i]->unit;
        *LIST_ADD(&arena, &request.keys) = slot->builds[i]->key;
    }
    slot->since = process_clock();
    if (!slot->worker.pid && !worker_start(&slot->worker, compile_service, pool->toolchain, error))
        return false;
    channel_send(slot->worker.channel, TYPED(as_compile_request, &request));
    return true;
}

bool pool_pump(Pool *pool, Error *error) {
    size_t idle = 0;
    for (WorkerSlot *slot = pool->workers; slot < pool->workers + pool->worker_count; slot++) {
        if (slot->worker.ready && !collect(pool, slot, error))
            return false;
        idle += !slot->count;
    }
    for (WorkerSlot *slot = pool->workers; idle && pool->waiting_count; slot++) {
        if (slot->count)
            continue;
        fill(pool, slot, idle--);
        if (!slot->count || !request(pool, slot, error))
            return !slot->count;
    }
    return true;
}

void pool_cancel(Pool *pool) {
    pool->expecting = false;
    while (pool->waiting_count)
        settle(pool->waiting[--pool->waiting_count], BUILD_IDLE);
    for (WorkerSlot *slot = pool->workers; slot < pool->workers + pool->worker_count; slot++)
        if (slot->count)
            abandon(slot);
}

Workers pool_workers(Pool *pool, Arena *arena) {
    Workers workers = {0};
    for (size_t i = 0; i < pool->worker_count; i++)
        *LIST_ADD(arena, &workers) = &pool->workers[i].worker;
    return workers;
}

bool pool_wait(Pool *pool, const Build *build, Error *error) {
    SCOPED_ARENA(arena);
    Workers workers = pool_workers(pool, &arena);
    while (process_check(error) && pool_pump(pool, error)) {
        if (build->state == BUILD_DONE)
            return true;
        worker_poll(workers.items, workers.count, 1);
    }
    return false;
}
