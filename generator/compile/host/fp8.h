// Stands in for cuda_fp8.h. Conversions round to the nearest and saturate, as they do there.
#pragma once

#include "half.h"

template <int Fraction, unsigned Largest> struct gs_fp8 {
    unsigned char __x;

    static float magnitude(unsigned bits) {
        int exponent = bits >> Fraction;
        int bias = (1 << (6 - Fraction)) - 1;
        return __builtin_ldexpf(bits % (1 << Fraction) + (exponent ? 1 << Fraction : 0),
                                max(exponent, 1) - bias - Fraction);
    }
    void set(float value) {
        unsigned bits = 0;
        while (
            bits < Largest &&
            fabsf(value) + fabsf(value) >=
                __builtin_nextafterf(magnitude(bits) + magnitude(bits + 1),
                                     bits % 2 ? magnitude(bits) + magnitude(bits + 1) : INFINITY))
            bits++;
        __x = value != value ? 0x7F : bits | __float_as_uint(value) >> 31 << 7;
    }
    explicit operator float() const {
        float size = __x % 128 <= Largest ? magnitude(__x % 128)
                     : __x % 128 == 0x7C  ? INFINITY
                                          : NAN;
        return __x < 128 ? size : -size;
    }
};

struct __nv_fp8_e4m3 : gs_fp8<3, 0x7E> {
    __nv_fp8_e4m3() = default;
    explicit __nv_fp8_e4m3(float value) {
        set(value);
    }
};

struct __nv_fp8_e5m2 : gs_fp8<2, 0x7B> {
    __nv_fp8_e5m2() = default;
    explicit __nv_fp8_e5m2(float value) {
        set(value);
    }
};
