// Stands in for cuda_fp16.h and cuda_bf16.h: 16-bit storage, with arithmetic done in float.
#pragma once

template <class Format> struct gs_half {
    unsigned short bits;

    gs_half() = default;
    gs_half(float value) : bits(Format::narrow(value)) {
    }
    operator float() const {
        return Format::widen(bits);
    }
    gs_half &operator+=(float other) {
        return *this = *this + other;
    }
    gs_half &operator-=(float other) {
        return *this = *this - other;
    }
    gs_half &operator*=(float other) {
        return *this = *this * other;
    }
    gs_half &operator/=(float other) {
        return *this = *this / other;
    }
};

struct gs_fp16 {
    static unsigned short narrow(float value) {
        return __builtin_bit_cast(unsigned short, (_Float16)value);
    }
    static float widen(unsigned short bits) {
        return __builtin_bit_cast(_Float16, bits);
    }
};

struct gs_bf16 {
    static unsigned short narrow(float value) {
        unsigned bits = __float_as_uint(value);
        return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    }
    static float widen(unsigned short bits) {
        return __uint_as_float((unsigned)bits << 16);
    }
};

using __half = gs_half<gs_fp16>;
using __nv_bfloat16 = gs_half<gs_bf16>;
using half = __half;
using nv_bfloat16 = __nv_bfloat16;

struct alignas(4) __half2 {
    __half x, y;
};
using half2 = __half2;

// clang-format off
GS_INTRINSIC(float, __half2float, (__half x), x)
GS_INTRINSIC(__half, __float2half, (float x), x)
GS_INTRINSIC(__half, __float2half_rn, (float x), x)
GS_INTRINSIC(float, __bfloat162float, (__nv_bfloat16 x), x)
GS_INTRINSIC(__nv_bfloat16, __float2bfloat16, (float x), x)
GS_INTRINSIC(__nv_bfloat16, __float2bfloat16_rn, (float x), x)
GS_INTRINSIC(float2, __half22float2, (__half2 v), make_float2(v.x, v.y))
GS_INTRINSIC(__half2, __floats2half2_rn, (float x, float y), (__half2{x, y}))
GS_INTRINSIC(__half2, __hadd2, (__half2 a, __half2 b), (__half2{a.x + b.x, a.y + b.y}))
GS_INTRINSIC(__half2, __hmul2, (__half2 a, __half2 b), (__half2{a.x * b.x, a.y * b.y}))

template <class F> gs_half<F> __hadd(gs_half<F> a, gs_half<F> b) { return a + b; }
template <class F> gs_half<F> __hsub(gs_half<F> a, gs_half<F> b) { return a - b; }
template <class F> gs_half<F> __hmul(gs_half<F> a, gs_half<F> b) { return a * b; }
template <class F> gs_half<F> __hfma(gs_half<F> a, gs_half<F> b, gs_half<F> c) { return fmaf(a, b, c); }
// clang-format on
