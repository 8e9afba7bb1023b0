/* The little linear algebra that the Gaussian process needs. */
#pragma once

#include <math.h>
#include <stddef.h>

/* Eight sums in a fixed order: the compiler can vectorise them, and every machine agrees. */
static inline float dot(const float *left, const float *right, size_t count) {
    float sums[8] = {0};
    size_t i = 0;
    for (; i + 8 <= count; i += 8)
        for (size_t lane = 0; lane < 8; lane++)
            sums[lane] += left[i + lane] * right[i + lane];
    float total =
        ((sums[0] + sums[4]) + (sums[1] + sums[5])) + ((sums[2] + sums[6]) + (sums[3] + sums[7]));
    for (; i < count; i++)
        total += left[i] * right[i];
    return total;
}

/* Tukey's approximation to the inverse of the normal distribution. */
static inline float normal_score(float fraction) {
    return 4.91f * (powf(fraction, 0.14f) - powf(1 - fraction, 0.14f));
}

/* Of `count` ranked things, `limit` are kept: the first half of that, and an even spread of the
 * rest. This is the rank of the one kept in place `i`. */
static inline size_t thinned(size_t i, size_t count, size_t limit) {
    size_t half = limit / 2;
    return count <= limit || i < half ? i : half + (i - half) * (count - half) / (limit - half);
}

/* Turns row `row` of a symmetric matrix into that row of its Cholesky factor, in place. */
static inline void cholesky_extend(float *lower, size_t stride, size_t row, float diagonal) {
    float *last = lower + row * stride;
    for (size_t j = 0; j < row; j++)
        last[j] = (last[j] - dot(last, lower + j * stride, j)) / lower[j * stride + j];
    last[row] = sqrtf(fmaxf(diagonal - dot(last, last, row), 1e-4f));
}
