#include "compile/batch/batching.h"

#include <math.h>

#define LEAST_GAIN 0.1 /* the fixed cost's share, below which batches are not worth their tail */
#define OVERHEAD 0.04  /* the fixed cost's share of a full batch */
#define MEMORY 48.0    /* units, over which the cost of each is averaged */

void batching_learn(Batching *batching, size_t count, double ms) {
    double members = (double)count;
    batching->fixed_ms = fmin(batching->fixed_ms, 0.9 * ms);
    batching->compiled += members;
    batching->batched += count > 1 ? members : 0;
    batching->each_ms += ((ms - batching->fixed_ms) / members - batching->each_ms) *
                         fmin(members / fmin(batching->compiled, MEMORY), 1);
}

/* Finalists that were batched are compiled again, while all else waits. Batching must save each
 * worker more than that, with a margin because the quickest units are the first to be timed. */
static bool is_repaid(const Batching *batching, size_t waiting, size_t workers) {
    double turns = (batching->compiled + (double)waiting) / (double)workers;
    return batching->fixed_ms * turns > 3 * batching->each_ms;
}

/* A member that fails makes the others start again, so a batch should seldom hold one. */
size_t batching_appetite(const Batching *batching, size_t waiting, size_t workers) {
    double gain = batching->each_ms > 0 ? batching->fixed_ms / batching->each_ms : 0;
    double sound = 1 + (batching->compiled + 8) / fmax(batching->failed, 1e-3);
    return gain < LEAST_GAIN || !is_repaid(batching, waiting, workers)
               ? 1
               : (size_t)fmin(fmin(gain / OVERHEAD, sound), (double)batching->limit);
}

/* Each takes its share of what waits, so batches shrink toward the end and leave no long tail. They
 * stop shrinking where the fixed cost would be most of the work, unless workers would stand idle.
 */
size_t batching_size(const Batching *batching, size_t waiting, size_t idle, size_t workers) {
    double share = ceil((double)waiting / (double)workers);
    double worthwhile = fmin(ceil(batching->fixed_ms / fmax(batching->each_ms, 1e-3)),
                             ceil((double)waiting / (double)idle));
    return (size_t)fmin(fmax(share, worthwhile),
                        (double)batching_appetite(batching, waiting, workers));
}

double batching_patience_s(const Batching *batching, size_t count) {
    return 5 + 30e-3 * (batching->fixed_ms + batching->each_ms * (double)count);
}
