/* Seeded random numbers, the same on every machine. */
#pragma once

#include <stdint.h>

typedef struct {
    uint64_t seed; /* neighbouring seeds give unrelated sequences */
    uint64_t draws;
} Random;

uint64_t random_next(Random *random);
uint64_t random_below(Random *random, uint64_t limit);
/* In [0, 1). */
double random_real(Random *random);
