/* Compiles units in worker processes. Equal inputs share one build, in a run and across runs. */
#pragma once

#include "base/worker.h"
#include "compile/batch/batching.h"
#include "compile/pool/service.h"

typedef enum { BUILD_IDLE, BUILD_WAITING, BUILD_RUNNING, BUILD_DONE } BuildState;

typedef enum {
    COMPILE_ALONE, /* as it would ship */
    COMPILE_BATCHED,
} CompileMode;

typedef struct {
    BuildState state;
    Binary binary;   /* once it is done */
    double priority; /* the highest goes first; its owner may change it while it waits */

    Digest key;
    Unit unit; /* while it waits or runs */
    Arena unit_arena;
    struct Family *family;
    CompileMode mode;
    bool suspected; /* of spoiling a batch */
    int attempts;
} Build;

typedef struct {
    Worker worker;
    Build *builds[BATCH_MOST];
    size_t count;
    bool is_lean;
    double since;
} WorkerSlot;

typedef struct {
    Toolchain *toolchain;
    double timeout;
    size_t most; /* in one batch */
    WorkerSlot *workers;
    size_t worker_count;
    bool expecting;  /* the owner is about to ask for more, so batches need not start half full */
    size_t compiled; /* units that were not in the cache */
    size_t compilations; /* that they took */
    double busy_seconds; /* summed over the workers */

    Build **waiting;
    size_t waiting_count;
    DigestMap builds;
    DigestMap families;
    struct Family *latest;
    Arena arena;
} Pool;

/* A `most` of 0 leaves the size of batches to the pool. */
void pool_open(Pool *pool, Toolchain *toolchain, size_t workers, size_t most, double timeout);
void pool_close(Pool *pool);

/* The pool owns the build. NULL if a source or the compiler is missing. */
Build *pool_request(Pool *pool, const Unit *unit, CompileMode mode, Error *error);
/* How many units like the latest each worker would best be given at once. */
size_t pool_appetite(const Pool *pool);
/* Takes in the answers that worker_poll saw, and gives idle workers more to do. */
bool pool_pump(Pool *pool, Error *error);
/* Abandons every build that is not done. */
void pool_cancel(Pool *pool);
/* Runs the pool by itself until the build is done. */
bool pool_wait(Pool *pool, const Build *build, Error *error);
Workers pool_workers(Pool *pool, Arena *arena);
