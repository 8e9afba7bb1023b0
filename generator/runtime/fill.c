#include "fill.h"

#include <float.h>

#include <stdio.h>
#include <string.h>

#define GS_TYPE_NAME(symbol, name, ...) name,

GS_API const char *gs_type_name(gs_type type) {
    static const char *const names[] = {GS_TYPES(GS_TYPE_NAME)};
    return names[type];
}

/* To a real type that is narrower than a float; ties go to even. One with no infinity saturates. */
static gs_bits gs_narrow(gs_type type, double value) {
    gs_pun pun = {.f64 = value};
    int fraction_bits = gs_fraction_bits(type);
    gs_bits ones = (1ull << (8 * gs_size_of(type) - 1)) - 1;
    gs_bits sign = (pun.bits >> 63) * (ones + 1);
    gs_bits most =
        gs_number_of(type) == GS_FINITE ? ones - 1 : ones >> fraction_bits << fraction_bits;
    if (value != value)
        return ones;
    int bias = (int)(ones >> fraction_bits >> 1);
    int exponent = (int)(pun.bits >> 52 & 0x7FF) - 1023 + bias;
    int dropped = 52 - fraction_bits + (exponent < 1 ? 1 - exponent : 0);
    if (dropped > 54)
        return sign;
    gs_bits significand = (pun.bits & ((1ull << 52) - 1)) | 1ull << 52;
    gs_bits rounded =
        (significand + (1ull << (dropped - 1)) - 1 + (significand >> dropped & 1)) >> dropped;
    gs_bits magnitude = ((gs_bits)(exponent < 1 ? 0 : exponent - 1) << fraction_bits) + rounded;
    return sign | (magnitude < most ? magnitude : most);
}

GS_API gs_bits gs_bits_of_real(gs_type type, double value) {
    gs_pun pun = {0};
    if (type == GS_F64)
        pun.f64 = value;
    else if (type == GS_F32)
        pun.f32 = (float)value;
    else if (gs_size_of(type) <= 2)
        pun.bits = gs_narrow(type, value);
    return pun.bits;
}

GS_API void gs_format_element(char text[32], gs_type type, gs_bits bits) {
    if (gs_is_real(type))
        snprintf(text, 32, "%.*g", type == GS_F64 ? 17 : 9, gs_value(type, bits));
    else if (gs_is_signed(type))
        snprintf(text, 32, "%lld", gs_sign_extend(type, bits));
    else
        snprintf(text, 32, "%llu", bits);
}

static inline double gs_random_real(const gs_fill *fill, size_t index) {
    double low = gs_value(GS_F64, fill->low);
    double high = gs_value(GS_F64, fill->high);
    return low + (high - low) * ((double)(int64_t)(gs_random(fill->seed, index) >> 11) * 0x1p-53);
}

static inline gs_bits gs_random_element(const gs_fill *fill, gs_type type, size_t index) {
    if (gs_is_real(type))
        return gs_bits_of_real(type, gs_random_real(fill, index));
    uint64_t noise = gs_random(fill->seed, index);
    gs_bits span = fill->high - fill->low + 1;
    return fill->low + (span ? noise % span : noise);
}

static inline gs_bits gs_ordinal(gs_type type, size_t index) {
    return gs_is_real(type)  ? gs_bits_of_real(type, (double)index)
           : type == GS_BOOL ? index % 2
                             : index;
}

/* The commonest fill of all, in a loop with no branches. */
static void gs_fill_floats(gs_fill rule, float *data, size_t count) {
    for (size_t i = 0; i < count; i++)
        data[i] = (float)gs_random_real(&rule, i);
}

GS_API void gs_apply_fill(const gs_fill *fill, gs_type type, void *data, size_t count) {
    const gs_fill rule = *fill; /* a copy, which the stores below cannot alias */
    const gs_type part = gs_part_of(type);
    const size_t parts = gs_parts_in(type);
    if (rule.kind == GS_FILL_DATA) {
        memcpy(data, rule.data, count * gs_size_of(type));
    } else if (rule.kind == GS_FILL_RANDOM && part == GS_F32) {
        gs_fill_floats(rule, (float *)data, count * parts);
    } else if (rule.kind == GS_FILL_RANDOM) {
        for (size_t i = 0; i < count * parts; i++)
            gs_store(part, data, i, gs_random_element(&rule, part, i));
    } else {
        memset(data, 0, parts > 1 ? count * gs_size_of(type) : 0);
        for (size_t i = 0; i < count; i++)
            gs_store(part, data, i * parts,
                     rule.kind == GS_FILL_IOTA ? gs_ordinal(part, i) : rule.low);
    }
}

GS_API bool gs_real_fits(gs_type type, double value) {
    double magnitude = value < 0 ? -value : value;
    double lost = gs_value(type, gs_bits_of_real(type, magnitude)) - magnitude;
    double rounding = magnitude / (double)(2ULL << gs_fraction_bits(type));
    if (magnitude > DBL_MAX)
        return gs_number_of(type) != GS_FINITE;
    return !(magnitude > 1) || (lost <= rounding && -lost <= rounding);
}
