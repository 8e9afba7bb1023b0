#include "base/random.h"

#include "runtime/fill.h"

uint64_t random_next(Random *random) {
    return gs_random(gs_random(random->seed, 0), random->draws++);
}

uint64_t random_below(Random *random, uint64_t limit) {
    return random_next(random) % limit;
}

double random_real(Random *random) {
    return (double)(random_next(random) >> 11) * 0x1p-53;
}
