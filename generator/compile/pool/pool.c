#include "compile/pool/pool.h"

#include "compile/pool/cache.h"
#include "compile/pool/family.h"
#include "model/identity.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 3 };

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

static bool serves(const Build *build, CompileMode mode) {
    bool has_started = build->state == BUILD_RUNNING || build->state == BUILD_DONE;
    return mode == COMPILE_BATCHED || !has_started || build->mode == COMPILE_ALONE;
}

static Build *new_build(Pool *pool, const Unit *unit, Digest key, CompileMode mode) {
    Build *build = arena_new(&pool->arena, 1, sizeof *build);
    build->key = key;
    bool needs_ptx = compiler_needs_toolkit(unit->compiler) && !unit->hosted && !unit->ptx;
    bool is_alone = cache_find(pool->toolchain, key, &build->binary, &pool->arena) &&
                    (!needs_ptx || build->binary.ptx.hex[0]);
    build->mode = is_alone || pool->most == 1 ? COMPILE_ALONE : mode;
    if (is_alone ||
        (build->mode == COMPILE_BATCHED &&
         cache_find(pool->toolchain, cache_batched_key(key), &build->binary, &pool->arena)))
        build->state = BUILD_DONE;
    digest_map_set(&pool->builds, DIGEST(key.hex, pool->toolchain->folder), build);
    return build;
}

/* The lean one goes first, since it is soon done. */
static bool request_sample(Pool *pool, Family *family, const Unit *unit, Error *error) {
    Unit lean = *unit;
    lean.lean = true;
    Build *by_nvrtc = pool_request(pool, &lean, COMPILE_ALONE, error);
    Build *by_nvcc = by_nvrtc ? pool_request(pool, unit, COMPILE_ALONE, error) : NULL;
    if (!by_nvcc)
        return false;
    by_nvrtc->priority = by_nvcc->priority = INFINITY;
    family->by_nvrtc = by_nvrtc;
    family->by_nvcc = by_nvcc;
    return true;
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
        build = new_build(pool, unit, key, mode);
    if (mode == COMPILE_ALONE)
        build->mode = mode;
    if (build->state == BUILD_IDLE) {
        build->family = family_of(pool, unit, files);
        build->unit = *unit;
        schema_own(&as_unit, &build->unit, &build->unit_arena);
        enqueue(pool, build);
    }
    if (mode == COMPILE_ALONE || !build->family)
        return build;
    pool->latest = build->family;
    bool is_sampled =
        pool->most > 1 && build->state != BUILD_DONE && family_needs_sample(build->family, unit);
    return !is_sampled || request_sample(pool, build->family, unit, error) ? build : NULL;
}

static Batching *batching_of(Family *family, bool is_lean) {
    return is_lean ? &family->lean : &family->plain;
}

size_t pool_appetite(const Pool *pool) {
    return pool->latest ? batching_appetite(batching_of(pool->latest, family_is_lean(pool->latest)),
                                            pool->waiting_count, pool->worker_count)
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

/* Only nvcc's word counts against a unit that is nvcc's to compile. */
static void finish_alone(Pool *pool, const WorkerSlot *slot, Binary binary) {
    Build *build = slot->builds[0];
    Family *family = build->family;
    Batching *batching = batching_of(family, slot->is_lean);
    if (binary.blame && slot->is_lean) {
        batching->failed++;
        build->mode = COMPILE_ALONE;
        enqueue(pool, build);
        return;
    }
    if (binary.blame == BLAME_MACHINE && ++build->attempts < MAX_ATTEMPTS) {
        enqueue(pool, build);
        return;
    }
    if (binary.blame)
        batching->failed++;
    else
        batching_learn(batching, 1, binary.compile_ms);
    if (build->suspected && !binary.blame &&
        ++family->misjudged > family->plain.batched + family->lean.batched + 2)
        family->plain.limit = family->lean.limit = 1;
    build->binary = binary;
    pool->compiled += !build->unit.lean;
    settle(build, BUILD_DONE);
}

/* A batch's failure is a result for none of them. Suspects go alone, which gives each its own log.
 * With no suspect, the batch itself was too much, as with constants that together overflow. */
static void finish_batch(Pool *pool, const WorkerSlot *slot, const CompileReply *reply,
                         bool answered) {
    Batching *batching = batching_of(slot->builds[0]->family, slot->is_lean);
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
        finish_alone(pool, slot, answered ? reply.binaries.items[0] : death);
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
    slot->is_lean = leader->mode == COMPILE_BATCHED && family_is_lean(leader->family);
    const Batching *batching = batching_of(leader->family, slot->is_lean);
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
    Family *family = slot->builds[0]->family;
    bool ships = slot->count == 1 && !slot->is_lean;
    CompileRequest request = {family->folder, .sources = family->sources, .timeout = pool->timeout};
    if (slot->count > 1)
        request.timeout = fmin(
            pool->timeout, batching_patience_s(batching_of(family, slot->is_lean), slot->count));
    for (size_t i = 0; i < slot->count; i++) {
        Build *build = slot->builds[i];
        build->state = BUILD_RUNNING;
        build->mode = ships ? COMPILE_ALONE : COMPILE_BATCHED;
        *LIST_ADD(&arena, &request.units) = build->unit;
        request.units.items[i].lean |= slot->is_lean;
        *LIST_ADD(&arena, &request.keys) = ships ? build->key : cache_batched_key(build->key);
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
