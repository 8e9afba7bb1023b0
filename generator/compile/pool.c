#include "compile/pool.h"

#include "base/embedded.h"
#include "compile/cache.h"
#include "compile/service.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

/* Raise this when a change here makes the same unit compile to something else. */
#define RECIPE "1"

void pool_open(Pool *pool, Toolchain *toolchain, size_t workers, double timeout) {
    *pool = (Pool){toolchain, timeout, memory_new(workers, sizeof(Seat)), workers,
                   .entries = json_array()};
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
    json_decref(pool->entries);
    digest_map_free(&pool->builds);
    arena_free(&pool->arena);
}

static void settle(Pool *pool, Build *build, json_t *entry) {
    json_decref(build->request);
    build->request = NULL;
    build->entry = entry;
    json_array_append_new(pool->entries, entry);
}

Build *pool_request(Pool *pool, const json_t *unit, Error *error) {
    const char *version = toolchain_version(pool->toolchain, unit_compiler(unit), error);
    const json_t *files = version ? toolchain_sources(pool->toolchain, unit, error) : NULL;
    if (!files)
        return NULL;
    Digest sources = json_digest(files);
    Digest key = DIGEST(RECIPE, version, sources.hex, json_digest(unit).hex);
    Build *build = digest_map_get(&pool->builds, key);
    if (!build) {
        build = arena_new(&pool->arena, 1, sizeof *build);
        build->key = key;
        digest_map_set(&pool->builds, key, build);
        settle(pool, build, cache_find(pool->toolchain, key));
    }
    if (!build->entry && !build->request) {
        build->request = json_pack("{ss sO ss sf}", "key", key.hex, "unit", unit, "sources",
                                   sources.hex, "timeout", pool->timeout);
        pool->waiting = memory_grow(pool->waiting, pool->waiting_count, sizeof(Build *));
        pool->waiting[pool->waiting_count++] = build;
    }
    return build;
}

static json_t *obituary(const Pool *pool, Seat *seat) {
    int signal = worker_stop(&seat->worker) - ERROR_SIGNAL;
    seat->build->timed_out = signal == SIGALRM;
    seat->build->transient = signal != SIGALRM;
    if (signal == SIGALRM)
        return json_pack("{so}", "log",
                         json_sprintf("error: the compiler had not finished after %g s; simplify "
                                      "the kernel, or raise --compile-timeout",
                                      pool->timeout));
    return json_pack(
        "{so}", "log",
        json_sprintf("error: the compile worker died (%s); if memory ran out, try fewer --jobs",
                     signal > 0 ? strsignal(signal) : "it exited"));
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
    json_t *reply = channel_receive(seat->worker.channel);
    json_t *entry = reply ? reply : obituary(pool, seat);
    settle(pool, vacate(pool, seat), entry);
    pool->compiled++;
    return !json_object_get(entry, "error") ||
           fail(error, (int)json_integer_at(entry, "kind"), "%s", json_text_at(entry, "error"));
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
                 seat->build->request); /* a dead worker shows up in the next poll */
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
        settle(pool, pool->waiting[--pool->waiting_count], NULL);
    for (Seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++)
        if (seat->build) {
            worker_stop(&seat->worker);
            settle(pool, vacate(pool, seat), NULL);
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
        if (build->entry)
            return true;
        worker_poll(workers, count, 1);
    }
    return false;
}
