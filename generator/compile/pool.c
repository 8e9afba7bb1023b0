#include "compile/pool.h"

#include "base/file.h"
#include "compile/batch.h"
#include "compile/cache.h"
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
                   memory_new(workers, sizeof(Seat)), workers};
}

void pool_close(Pool *pool) {
    for (size_t i = 0; i < pool->seat_count; i++)
        if (pool->seats[i].worker.pid)
            kill(pool->seats[i].worker.pid, SIGKILL); /* all first, so that they end side by side */
    pool_cancel(pool);
    for (size_t i = 0; i < pool->seat_count; i++)
        worker_stop(&pool->seats[i].worker);
    free(pool->seats);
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

static bool serves(const Build *build, Company company) {
    return company == COMPILE_BATCHED || build->state < BUILD_RUNNING ||
           build->company == COMPILE_ALONE;
}

static Build *new_build(Pool *pool, Digest key, Company company) {
    Build *build = arena_new(&pool->arena, 1, sizeof *build);
    build->key = key;
    bool is_alone = cache_find(pool->toolchain, key, &build->binary, &pool->arena);
    build->company = is_alone || pool->most == 1 ? COMPILE_ALONE : company;
    if (is_alone ||
        (build->company == COMPILE_BATCHED &&
         cache_find(pool->toolchain, cache_batched_key(key), &build->binary, &pool->arena)))
        build->state = BUILD_DONE;
    digest_map_set(&pool->builds, DIGEST(key.hex, pool->toolchain->folder), build);
    return build;
}

Build *pool_request(Pool *pool, const Unit *unit, Company company, Error *error) {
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
    if (!build || !serves(build, company))
        build = new_build(pool, key, company);
    if (company == COMPILE_ALONE)
        build->company = company;
    if (build->state == BUILD_IDLE) {
        build->family = family_of(pool, unit, files);
        build->unit = *unit;
        schema_own(&as_unit, &build->unit, &build->unit_arena);
        enqueue(pool, build);
    }
    if (company == COMPILE_BATCHED && build->family)
        pool->latest = build->family;
    return build;
}

size_t pool_appetite(const Pool *pool) {
    return pool->latest
               ? batching_appetite(&pool->latest->batching, pool->waiting_count, pool->seat_count)
               : 1;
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
static void finish_batch(Pool *pool, const Seat *seat, const Delivery *delivery, bool answered) {
    Batching *batching = &seat->builds[0]->family->batching;
    if (delivery->binaries.count)
        batching_learn(batching, seat->count,
                       delivery->binaries.items[0].compile_ms * (double)seat->count);
    else if (answered && !delivery->suspects.count)
        batching->limit = delivery->inseparable ? 1 : LESSER(batching->limit, seat->count / 2);
    EACH(suspect, delivery->suspects)
        seat->builds[*suspect]->suspected = true;
    for (size_t i = 0; i < seat->count; i++) {
        Build *build = seat->builds[i];
        if (!answered || build->suspected)
            build->company = COMPILE_ALONE;
        if (!delivery->binaries.count) {
            enqueue(pool, build);
            continue;
        }
        build->binary = delivery->binaries.items[i];
        settle(build, BUILD_DONE);
        pool->compiled++;
    }
}

static void abandon(Seat *seat) {
    worker_stop(&seat->worker);
    while (seat->count)
        settle(seat->builds[--seat->count], BUILD_IDLE);
}

static bool collect(Pool *pool, Seat *seat, Error *error) {
    Delivery delivery = {0};
    bool answered =
        seat->count && channel_receive(seat->worker.channel, &as_delivery, &delivery, &pool->arena);
    seat->worker.ready = false;
    if (!seat->count || delivery.complaint) {
        abandon(seat);
        return !delivery.complaint ||
               fail(error, (int)delivery.complaint->kind, "%s", delivery.complaint->message);
    }
    Binary death = answered ? (Binary){0} : obituary(pool, seat);
    pool->busy_seconds += process_clock() - seat->since;
    pool->compilations++;
    if (seat->count > 1)
        finish_batch(pool, seat, &delivery, answered);
    else
        finish_alone(pool, seat->builds[0], answered ? delivery.binaries.items[0] : death);
    seat->count = 0;
    return true;
}

static bool goes_with(const Build *build, const Build *leader) {
    return build == leader ||
           (build->family == leader->family && build->company == COMPILE_BATCHED &&
            leader->company == COMPILE_BATCHED);
}

/* Seats the build of the highest priority, with others of its family. It may choose to wait. */
static void fill(Pool *pool, Seat *seat, size_t idle) {
    Build *leader = pool->waiting[0];
    size_t kin = 0;
    size_t kept = 0;
    for (size_t i = 1; i < pool->waiting_count; i++)
        leader = pool->waiting[i]->priority > leader->priority ? pool->waiting[i] : leader;
    for (size_t i = 0; i < pool->waiting_count; i++)
        kin += goes_with(pool->waiting[i], leader);
    const Batching *batching = &leader->family->batching;
    size_t size = batching_size(batching, kin, idle, pool->seat_count);
    if (pool->expecting && leader->company == COMPILE_BATCHED &&
        size < batching_appetite(batching, kin, pool->seat_count) &&
        (double)size * batching->each_ms < 3 * batching->fixed_ms)
        return;
    seat->builds[seat->count++] = leader;
    for (size_t i = 0; i < pool->waiting_count; i++) {
        Build *build = pool->waiting[i];
        if (build != leader && seat->count < size && goes_with(build, leader))
            seat->builds[seat->count++] = build;
        else if (build != leader)
            pool->waiting[kept++] = build;
    }
    pool->waiting_count = kept;
}

/* A dead worker shows up in the next poll. */
static bool commission(Pool *pool, Seat *seat, Error *error) {
    SCOPED_ARENA(arena);
    const Family *family = seat->builds[0]->family;
    Commission commission = {family->folder, .sources = family->sources, .timeout = pool->timeout};
    if (seat->count > 1)
        commission.timeout =
            fmin(pool->timeout, batching_patience_s(&family->batching, seat->count));
    for (size_t i = 0; i < seat->count; i++) {
        seat->builds[i]->state = BUILD_RUNNING;
        seat->builds[i]->company = seat->count > 1 ? COMPILE_BATCHED : COMPILE_ALONE;
        *LIST_ADD(&arena, &commission.units) = seat->builds[i]->unit;
        *LIST_ADD(&arena, &commission.keys) = seat->builds[i]->key;
    }
    seat->since = process_clock();
    if (!seat->worker.pid && !worker_start(&seat->worker, compile_service, pool->toolchain, error))
        return false;
    channel_send(seat->worker.channel, TYPED(as_commission, &commission));
    return true;
}

bool pool_pump(Pool *pool, Error *error) {
    size_t idle = 0;
    for (Seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++) {
        if (seat->worker.ready && !collect(pool, seat, error))
            return false;
        idle += !seat->count;
    }
    for (Seat *seat = pool->seats; idle && pool->waiting_count; seat++) {
        if (seat->count)
            continue;
        fill(pool, seat, idle--);
        if (!seat->count || !commission(pool, seat, error))
            return !seat->count;
    }
    return true;
}

void pool_cancel(Pool *pool) {
    pool->expecting = false;
    while (pool->waiting_count)
        settle(pool->waiting[--pool->waiting_count], BUILD_IDLE);
    for (Seat *seat = pool->seats; seat < pool->seats + pool->seat_count; seat++)
        if (seat->count)
            abandon(seat);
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
