#include "compile/pool.h"

#include "compile/cache.h"
#include "model/identity.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ATTEMPTS = 3 };

void pool_open(Pool *pool, Toolchain *toolchain, size_t workers, double timeout) {
    *pool = (Pool){toolchain, timeout, memory_new(workers, sizeof(Seat)), workers};
}

void pool_close(Pool *pool) {
    pool_cancel(pool);
    for (size_t i = 0; i < pool->seat_count; i++)
        if (pool->seats[i].worker.pid)
            kill(pool->seats[i].worker.pid, SIGKILL); /* all first, so that they end side by side */
    for (size_t i = 0; i < pool->seat_count; i++)
        worker_stop(&pool->seats[i].worker);
    free(pool->seats);
    free(pool->waiting);
    digest_map_free(&pool->builds);
    arena_free(&pool->arena);
}

static void settle(Build *build, BuildState state) {
    arena_free(&build->commissioned);
    build->state = state;
}

static void enqueue(Pool *pool, Build *build) {
    build->state = BUILD_WANTED;
    pool->waiting = memory_grow(pool->waiting, pool->waiting_count, sizeof(Build *));
    pool->waiting[pool->waiting_count++] = build;
}

Build *pool_request(Pool *pool, const Unit *unit, Error *error) {
    SCOPED_ARENA(arena);
    Pairs files = {0};
    const char *version = toolchain_version(pool->toolchain, unit->compiler, error);
    if (!version ||
        !toolchain_add_sources(pool->toolchain, unit, SOURCES_NAMED, &files, &arena, error))
        return NULL;
    Digest key = identity_of_binary(unit, files, version);
    Build *build = digest_map_get(&pool->builds, key);
    if (!build) {
        build = arena_new(&pool->arena, 1, sizeof *build);
        build->state = cache_find(pool->toolchain, key, &build->binary, &pool->arena) ? BUILD_DONE
                                                                                      : BUILD_IDLE;
        digest_map_set(&pool->builds, key, build);
    }
    if (build->state == BUILD_IDLE) {
        build->commission =
            (Commission){key, *unit, typed_digest(TYPED(as_pairs, &files)), pool->timeout};
        schema_own(&as_commission, &build->commission, &build->commissioned);
        enqueue(pool, build);
    }
    return build;
}

static Binary obituary(Pool *pool, Seat *seat) {
    int signal = worker_stop(&seat->worker) - ERROR_SIGNAL;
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

static Build *vacate(Pool *pool, Seat *seat) {
    Build *build = seat->build;
    pool->busy_seconds += process_clock() - seat->since;
    seat->build = NULL;
    return build;
}

static bool collect(Pool *pool, Seat *seat, Error *error) {
    seat->worker.ready = false;
    if (!seat->build) {
        worker_stop(&seat->worker);
        return true;
    }
    Delivery delivery = {0};
    bool answered = channel_receive(seat->worker.channel, &as_delivery, &delivery, &pool->arena);
    Build *build = vacate(pool, seat);
    build->binary = answered ? delivery.binary : obituary(pool, seat);
    if (build->binary.blame == BLAME_MACHINE && ++build->attempts < MAX_ATTEMPTS) {
        enqueue(pool, build);
        return true;
    }
    settle(build, delivery.complaint ? BUILD_IDLE : BUILD_DONE);
    pool->compiled++;
    return !delivery.complaint ||
           fail(error, (int)delivery.complaint->kind, "%s", delivery.complaint->message);
}

static bool assign(Pool *pool, Seat *seat, Error *error) {
    if (!seat->worker.pid && !worker_start(&seat->worker, compile_service, pool->toolchain, error))
        return false;
    size_t first = 0;
    for (size_t i = 1; i < pool->waiting_count; i++)
        if (pool->waiting[i]->priority > pool->waiting[first]->priority)
            first = i;
    seat->build = pool->waiting[first];
    seat->since = process_clock();
    memmove(&pool->waiting[first], &pool->waiting[first + 1],
            (--pool->waiting_count - first) * sizeof(Build *));
    channel_send(seat->worker.channel,
                 TYPED(as_commission,
                       &seat->build->commission)); /* a dead worker shows up in the next poll */
    return true;
}

bool pool_pump(Pool *pool, Error *error) {
    for (Seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++) {
        if (seat->worker.ready && !collect(pool, seat, error))
            return false;
        if (!seat->build && pool->waiting_count && !assign(pool, seat, error))
            return false;
    }
    return true;
}

void pool_cancel(Pool *pool) {
    while (pool->waiting_count)
        settle(pool->waiting[--pool->waiting_count], BUILD_IDLE);
    for (Seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++)
        if (seat->build) {
            worker_stop(&seat->worker);
            settle(vacate(pool, seat), BUILD_IDLE);
        }
}

size_t pool_workers(Pool *pool, Worker **workers) {
    for (size_t i = 0; i < pool->seat_count; i++)
        workers[i] = &pool->seats[i].worker;
    return pool->seat_count;
}

bool pool_wait(Pool *pool, const Build *build, Error *error) {
    SCOPED_ARENA(arena);
    Worker **workers = arena_new(&arena, pool->seat_count, sizeof(Worker *));
    size_t count = pool_workers(pool, workers);
    while (process_check(error) && pool_pump(pool, error)) {
        if (build->state == BUILD_DONE)
            return true;
        worker_poll(workers, count, 1);
    }
    return false;
}
