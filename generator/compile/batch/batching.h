/* How many variants to compile together. It sees only numbers. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

enum { BATCH_MOST = 64 };

/* What is known of one family of units. A batch takes `fixed_ms`, and `each_ms` for each member. */
typedef struct {
    size_t limit;    /* 1 if they cannot be batched */
    double fixed_ms; /* a guess from the headers at first; never above a time that was measured */
    double each_ms;  /* 0 until it is known */
    double compiled;
    double failed;
    double batched;
} Batching;

void batching_learn(Batching *batching, size_t count, double ms);
/* The size beyond which a larger batch would gain little. */
size_t batching_appetite(const Batching *batching, size_t waiting, size_t workers);
/* For the next of `idle` workers, out of `workers`, when so many units wait. */
size_t batching_size(const Batching *batching, size_t waiting, size_t idle, size_t workers);
/* A batch that takes longer than this holds something odd, and is taken apart. */
double batching_patience_s(const Batching *batching, size_t count);
