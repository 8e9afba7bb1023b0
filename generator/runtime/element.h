/* Element types. This compiles as C and as CUDA. */
#pragma once

#ifndef GS_INLINE
#define GS_INLINE static inline
#endif

typedef enum {
    GS_TRUTH,
    GS_UNSIGNED,
    GS_SIGNED,
    GS_REAL,
    GS_FINITE,  /* a real with no infinities, whose only NaN is all ones */
    GS_COMPLEX, /* two reals */
} gs_number;

/* The one list of element types: a symbol, the name in scripts, its bytes, its kind of number, its
 * bits of fraction, NumPy's code, C's type, and the default relative and absolute tolerance. What
 * NumPy lacks travels as its bits. */
#define GS_TYPES(X)                                                                                \
    X(I8, "i8", 1, GS_SIGNED, 0, "|i1", "int8_t", 0, 0)                                            \
    X(U8, "u8", 1, GS_UNSIGNED, 0, "|u1", "uint8_t", 0, 0)                                         \
    X(I16, "i16", 2, GS_SIGNED, 0, "<i2", "int16_t", 0, 0)                                         \
    X(U16, "u16", 2, GS_UNSIGNED, 0, "<u2", "uint16_t", 0, 0)                                      \
    X(I32, "i32", 4, GS_SIGNED, 0, "<i4", "int32_t", 0, 0)                                         \
    X(U32, "u32", 4, GS_UNSIGNED, 0, "<u4", "uint32_t", 0, 0)                                      \
    X(I64, "i64", 8, GS_SIGNED, 0, "<i8", "int64_t", 0, 0)                                         \
    X(U64, "u64", 8, GS_UNSIGNED, 0, "<u8", "uint64_t", 0, 0)                                      \
    X(F16, "f16", 2, GS_REAL, 10, "<f2", 0, 2e-3, 1e-3)                                            \
    X(BF16, "bf16", 2, GS_REAL, 7, "<u2", 0, 1.6e-2, 1e-3)                                         \
    X(F32, "f32", 4, GS_REAL, 23, "<f4", "float", 1e-5, 1e-6)                                      \
    X(F64, "f64", 8, GS_REAL, 52, "<f8", "double", 1e-12, 1e-14)                                   \
    X(E4M3, "e4m3", 1, GS_FINITE, 3, "|u1", 0, 0.125, 2e-3)                                        \
    X(E5M2, "e5m2", 1, GS_REAL, 2, "|u1", 0, 0.25, 2e-5)                                           \
    X(C64, "c64", 8, GS_COMPLEX, 23, "<c8", 0, 1e-5, 1e-6)                                         \
    X(C128, "c128", 16, GS_COMPLEX, 52, "<c16", 0, 1e-12, 1e-14)                                   \
    X(BOOL, "bool", 1, GS_TRUTH, 0, "|b1", "uint8_t", 0, 0)

#define GS_TYPE_SYMBOL(symbol, ...) GS_##symbol,
typedef enum { GS_TYPES(GS_TYPE_SYMBOL) GS_TYPE_COUNT } gs_type;

/* The bytes of an element, or of half a complex one, in the low end. */
typedef unsigned long long gs_bits;

typedef union {
    gs_bits bits;
    double f64;
    float f32;
} gs_pun;

/* A column as a chain of comparisons, which needs no table in a device's memory. */
#define GS_TYPE_BYTES(symbol, name, bytes, ...) type == GS_##symbol ? bytes:
#define GS_TYPE_NUMBER(symbol, name, bytes, number, ...) type == GS_##symbol ? number:
#define GS_TYPE_FRACTION(symbol, name, bytes, number, fraction, ...) type == GS_##symbol ? fraction:

#define GS_TYPE_REL(symbol, name, bytes, number, fraction, npy, c_type, rel, abs)                  \
    type == GS_##symbol ? rel:

/* NOLINTBEGIN(bugprone-branch-clone) */
GS_INLINE unsigned gs_size_of(gs_type type) {
    return GS_TYPES(GS_TYPE_BYTES) 1;
}

GS_INLINE gs_number gs_number_of(gs_type type) {
    return GS_TYPES(GS_TYPE_NUMBER) GS_UNSIGNED;
}

GS_INLINE int gs_fraction_bits(gs_type type) {
    return GS_TYPES(GS_TYPE_FRACTION) 0;
}

GS_INLINE double gs_default_rel(gs_type type) {
    return GS_TYPES(GS_TYPE_REL) 0;
}
/* NOLINTEND(bugprone-branch-clone) */

GS_INLINE int gs_is_real(gs_type type) {
    return gs_number_of(type) >= GS_REAL;
}

GS_INLINE int gs_is_signed(gs_type type) {
    return gs_number_of(type) >= GS_SIGNED;
}

/* An element is one part, or two if it is complex. The functions below take the type of a part. */
GS_INLINE unsigned gs_parts_in(gs_type type) {
    return gs_number_of(type) == GS_COMPLEX ? 2 : 1;
}

GS_INLINE gs_type gs_part_of(gs_type type) {
    return gs_parts_in(type) == 1 ? type : gs_size_of(type) == 8 ? GS_F32 : GS_F64;
}

/* Of a real type. */
GS_INLINE int gs_exponent_bits(gs_type type) {
    return 8 * (int)gs_size_of(type) - 1 - gs_fraction_bits(type);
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
    if (gs_size_of(type) >= 4)
        return gs_size_of(type) == 8 ? pun.f64 : pun.f32;
    /* Move the fields to a double's places; the product then corrects the exponent's bias. */
    int fraction = gs_fraction_bits(type);
    gs_bits top = (1ull << gs_exponent_bits(type)) - 1;
    gs_bits magnitude = bits & (((top + 1) << fraction) - 1);
    gs_pun scale;
    scale.bits = (2046 - top / 2) << 52;
    pun.bits = (gs_bits)(magnitude != bits) << 63 | magnitude << (52 - fraction);
    if (gs_number_of(type) == GS_FINITE ? magnitude + 1 == (top + 1) << fraction
                                        : magnitude >> fraction == top)
        pun.bits |= 0x7FFull << 52;
    return pun.f64 * scale.f64;
}

/* What to put in an output first, so that leaving it unwritten cannot pass for `want`. */
GS_INLINE gs_bits gs_poison(gs_type type, gs_bits want) {
    gs_bits ones = gs_size_of(type) < 8 ? (1ull << 8 * gs_size_of(type)) - 1 : ~0ull;
    if (!gs_is_real(type))
        return want ^ (ones / 2 + 1) ^ 0x25;
    return gs_value(type, want) == gs_value(type, want) ? ones : 0;
}

/* What every byte of a reference's outputs starts as. */
enum { GS_REFERENCE_POISON = 0xA5 };
