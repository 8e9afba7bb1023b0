/* Compiles units in worker processes. Equal inputs share one build, in a run and across runs. */
#pragma once

#include "base/worker.h"
#include "compile/service.h"

typedef enum { BUILD_IDLE, BUILD_WANTED, BUILD_DONE } BuildState;

typedef struct {
    BuildState state;
    Binary binary;   /* once it is done */
    double priority; /* the highest goes first; its owner may change it while it waits */

    Commission commission; /* while it is wanted */
    Arena commissioned;
    int attempts;
} Build;

typedef struct {
    Worker worker;
    Build *build;
    double since;
} Seat;

typedef struct {
    Toolchain *toolchain;
    double timeout;
    Seat *seats;
    size_t seat_count;
    size_t compiled;     /* builds that were not in the cache */
    double busy_seconds; /* summed over the seats */

    Build **waiting;
    size_t waiting_count;
    DigestMap builds;
    Arena arena;
} Pool;

void pool_open(Pool *pool, Toolchain *toolchain, size_t workers, double timeout);
void pool_close(Pool *pool);

/* The pool owns the build. NULL if a source or the compiler is missing. */
Build *pool_request(Pool *pool, const Unit *unit, Error *error);
/* Takes in the answers that worker_poll saw, and gives idle workers more to do. */
bool pool_pump(Pool *pool, Error *error);
/* Abandons every build that is not done. */
void pool_cancel(Pool *pool);
/* Runs the pool by itself until the build is done. */
bool pool_wait(Pool *pool, const Build *build, Error *error);
/* Adds the pool's workers to a list with room for them, and gives their number. */
size_t pool_workers(Pool *pool, Worker **workers);
