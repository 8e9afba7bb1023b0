/* The arithmetic of size expressions: Lua's rules, on 64-bit integers, with overflow noted. */
#pragma once

#include "fill.h"

typedef struct {
    bool failed; /* by an overflow, a division by zero, or a value outside its type */
} gs_math;

typedef struct {
    int64_t sm_count;
    int64_t max_threads_per_block;
    int64_t max_shared_per_block;
    int64_t l2_bytes;
} gs_gpu;

static inline int64_t gs_add(gs_math *math, int64_t left, int64_t right) {
    math->failed |= __builtin_add_overflow(left, right, &left);
    return left;
}

static inline int64_t gs_sub(gs_math *math, int64_t left, int64_t right) {
    math->failed |= __builtin_sub_overflow(left, right, &left);
    return left;
}

static inline int64_t gs_mul(gs_math *math, int64_t left, int64_t right) {
    math->failed |= __builtin_mul_overflow(left, right, &left);
    return left;
}

/* Has the sign of the divisor. */
static inline int64_t gs_mod(gs_math *math, int64_t left, int64_t right) {
    math->failed |= right == 0;
    int64_t rest = right == 0 || right == -1 ? 0 : left % right;
    return rest != 0 && (rest < 0) != (right < 0) ? rest + right : rest;
}

static inline int64_t gs_floor_div(gs_math *math, int64_t left, int64_t right) {
    math->failed |= right == 0;
    if (right == 0 || right == -1)
        return gs_sub(math, 0, left);
    return left / right - (left % right != 0 && (left < 0) != (right < 0));
}

static inline int64_t gs_ceil_div(gs_math *math, int64_t left, int64_t right) {
    return gs_sub(math, 0, gs_floor_div(math, gs_sub(math, 0, left), right));
}

static inline int64_t gs_min(int64_t left, int64_t right) {
    return left < right ? left : right;
}

static inline int64_t gs_max(int64_t left, int64_t right) {
    return left > right ? left : right;
}

static inline bool gs_is_factor(int64_t divisor, int64_t value) {
    return divisor == -1 || (divisor != 0 && value % divisor == 0);
}

/* The number of elements in a buffer, whose bytes must not overflow either. */
static inline int64_t gs_count(gs_math *math, int64_t count) {
    math->failed |= count < 0 || count > (int64_t)1 << 48;
    return count;
}

/* The bits of an element with this value. */
static inline int64_t gs_convert(gs_math *math, gs_type type, int64_t value) {
    if (gs_is_real(type)) {
        math->failed |= !gs_real_fits(type, (double)value);
        return (int64_t)gs_bits_of_real(type, (double)value);
    }
    bool fits = gs_is_signed(type)
                    ? gs_sign_extend(type, (gs_bits)value) == value
                    : value >= 0 && (type == GS_U64 || value >> 8 * gs_size_of(type) == 0);
    math->failed |= !fits || (type == GS_BOOL && value > 1);
    return value;
}
