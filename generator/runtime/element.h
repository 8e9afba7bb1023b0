/* Element types, and when two elements agree. This compiles as C and as CUDA, so that the tuner's
 * check on the device and an executable's --verify follow one rule. */
#pragma once

#ifndef GS_INLINE
#define GS_INLINE static inline
#endif

typedef enum {
    GS_I8,
    GS_U8,
    GS_I16,
    GS_U16,
    GS_I32,
    GS_U32,
    GS_I64,
    GS_U64,
    GS_F16,
    GS_BF16,
    GS_F32,
    GS_F64
} gs_type;

/* An element's bytes, in the low end. */
typedef unsigned long long gs_bits;

typedef struct {
    double rel;
    double abs;
} gs_tolerance;

typedef union {
    gs_bits bits;
    double f64;
    float f32;
} gs_pun;

GS_INLINE int gs_is_real(gs_type type) {
    return type >= GS_F16;
}

GS_INLINE int gs_is_signed(gs_type type) {
    return gs_is_real(type) || type % 2 == 0;
}

GS_INLINE unsigned gs_size_of(gs_type type) {
    if (!gs_is_real(type))
        return 1u << (type / 2);
    return type == GS_F64 ? 8 : type == GS_F32 ? 4 : 2;
}

GS_INLINE gs_bits gs_load(gs_type type, const void *data, gs_bits index) {
    switch (gs_size_of(type)) {
    case 1:
        return ((const unsigned char *)data)[index];
    case 2:
        return ((const unsigned short *)data)[index];
    case 4:
        return ((const unsigned *)data)[index];
    default:
        return ((const gs_bits *)data)[index];
    }
}

GS_INLINE void gs_store(gs_type type, void *data, gs_bits index, gs_bits bits) {
    switch (gs_size_of(type)) {
    case 1:
        ((unsigned char *)data)[index] = (unsigned char)bits;
        break;
    case 2:
        ((unsigned short *)data)[index] = (unsigned short)bits;
        break;
    case 4:
        ((unsigned *)data)[index] = (unsigned)bits;
        break;
    default:
        ((gs_bits *)data)[index] = bits;
    }
}

GS_INLINE long long gs_sign_extend(gs_type type, gs_bits bits) {
    unsigned spare = 64 - 8 * gs_size_of(type);
    return (long long)(bits << spare) >> spare;
}

GS_INLINE double gs_value(gs_type type, gs_bits bits) {
    gs_pun pun;
    pun.bits = bits;
    if (!gs_is_real(type))
        return gs_is_signed(type) ? (double)gs_sign_extend(type, bits) : (double)bits;
    if (type == GS_F64)
        return pun.f64;
    if (type == GS_BF16)
        pun.bits = bits << 16;
    if (type != GS_F16)
        return pun.f32;
    /* Move the fields to a float's places; the product then corrects the exponent's bias. */
    pun.bits = (bits & 0x8000) << 16 | (bits & 0x7FFF) << 13;
    if ((bits & 0x7C00) == 0x7C00)
        pun.bits |= 0x7F800000;
    return pun.f32 * 0x1p112;
}

GS_INLINE int gs_agree(gs_type type, gs_bits got_bits, gs_bits want_bits, gs_tolerance tolerance) {
    if (got_bits == want_bits)
        return 1;
    if (!gs_is_real(type) && tolerance.rel == 0 && tolerance.abs == 0)
        return 0;
    double got = gs_value(type, got_bits);
    double want = gs_value(type, want_bits);
    if (want != want)
        return got != got;
    if (want * 0 != 0) /* an infinity, which only the same bits match */
        return 0;
    double gap = got > want ? got - want : want - got;
    return gap <= tolerance.abs + tolerance.rel * (want < 0 ? -want : want);
}

/* What to put in an output first, so that leaving it unwritten cannot pass for `want`. */
GS_INLINE gs_bits gs_poison(gs_type type, gs_bits want) {
    gs_bits ones = ~0ull >> (64 - 8 * gs_size_of(type));
    if (!gs_is_real(type))
        return want ^ (ones / 2 + 1) ^ 0x25;
    return gs_value(type, want) == gs_value(type, want) ? ones : 0;
}

/* What every byte of a reference's outputs starts as. */
enum { GS_REFERENCE_POISON = 0xA5 };
