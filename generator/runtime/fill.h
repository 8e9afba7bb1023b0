/* Making and showing elements on the CPU. */
#pragma once

#include "element.h"
#include "linkage.h"

typedef enum {
    GS_FILL_NONE,
    GS_FILL_NUMBER,
    GS_FILL_RANDOM,
    GS_FILL_IOTA,
    GS_FILL_DATA
} gs_fill_kind;

typedef struct {
    gs_fill_kind kind;
    /* A number's bits are in `low`. A random integer lies in [low, high]; for a random real the
     * two hold the bits of doubles. */
    gs_bits low;
    gs_bits high;
    uint64_t seed;
    const void *data;
    size_t data_count;
} gs_fill;

GS_API const char *gs_type_name(gs_type type);
/* Rounds to the nearest value of a real type. */
GS_API gs_bits gs_bits_of_real(gs_type type, double value);
/* A narrow real as C takes it: a float, followed by its own bits. */
static inline gs_bits gs_with_float(gs_type type, gs_bits bits) {
    return gs_bits_of_real(GS_F32, gs_value(type, bits)) | bits << 32;
}

GS_API void gs_format_element(char text[32], gs_type type, gs_bits bits);
/* For GS_FILL_DATA the caller has made sure that the counts match. */
GS_API void gs_apply_fill(const gs_fill *fill, gs_type type, void *data, size_t count);

#define GS_RANDOM_STRIDE 0x9E3779B97F4A7C15u

/* SplitMix64, addressed by position. */
static inline uint64_t gs_random(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * GS_RANDOM_STRIDE;
    bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9u;
    bits = (bits ^ bits >> 27) * 0x94D049BB133111EBu;
    return bits ^ bits >> 31;
}
/* False if the value is beyond the type's range. Rounding, even to 0, is no misfit. */
GS_API bool gs_real_fits(gs_type type, double value);
