// The maths that CUDA has without any header. The declarations agree with <math.h>.
#pragma once

#define GS_UNARY(name)                                                                             \
    extern "C" double name(double) noexcept;                                                       \
    extern "C" float name##f(float) noexcept;
#define GS_BINARY(name)                                                                            \
    extern "C" double name(double, double) noexcept;                                               \
    extern "C" float name##f(float, float) noexcept;
#define GS_INTRINSIC(result, name, parameters, value)                                              \
    inline result name parameters {                                                                \
        return value;                                                                              \
    }

// clang-format off
GS_UNARY(sqrt) GS_UNARY(cbrt) GS_UNARY(fabs) GS_UNARY(floor) GS_UNARY(ceil) GS_UNARY(round)
GS_UNARY(trunc) GS_UNARY(rint) GS_UNARY(exp) GS_UNARY(exp2) GS_UNARY(expm1) GS_UNARY(log)
GS_UNARY(log2) GS_UNARY(log10) GS_UNARY(log1p) GS_UNARY(sin) GS_UNARY(cos) GS_UNARY(tan)
GS_UNARY(asin) GS_UNARY(acos) GS_UNARY(atan) GS_UNARY(sinh) GS_UNARY(cosh) GS_UNARY(tanh)
GS_UNARY(erf) GS_UNARY(erfc) GS_BINARY(pow) GS_BINARY(fmin) GS_BINARY(fmax) GS_BINARY(fmod)
GS_BINARY(atan2) GS_BINARY(hypot) GS_BINARY(copysign)

extern "C" double fma(double, double, double) noexcept;
extern "C" float fmaf(float, float, float) noexcept;
extern "C" void sincosf(float, float *, float *) noexcept;
extern "C" int printf(const char *, ...);

// glibc declares the likes of __expf without exporting them, so these are macros.
#define __expf(x) expf(x)
#define __logf(x) logf(x)
#define __log2f(x) log2f(x)
#define __sinf(x) sinf(x)
#define __cosf(x) cosf(x)
#define __powf(x, y) powf(x, y)
#define INFINITY (__builtin_inff ())
#define NAN (__builtin_nanf (""))

template <class A, class B> constexpr auto min(A a, B b) { return b < a ? b : a; }
template <class A, class B> constexpr auto max(A a, B b) { return a < b ? b : a; }
template <class T> constexpr T abs(T x) { return x < 0 ? -x : x; }
template <class T> bool isnan(T x) { return __builtin_isnan(x); }
template <class T> bool isinf(T x) { return __builtin_isinf(x); }
template <class T> bool isfinite(T x) { return __builtin_isfinite(x); }

GS_INTRINSIC(float, rsqrtf, (float x), 1 / sqrtf(x))
GS_INTRINSIC(double, rsqrt, (double x), 1 / sqrt(x))
GS_INTRINSIC(float, __fdividef, (float x, float y), x / y)
GS_INTRINSIC(float, __fadd_rn, (float x, float y), x + y)
GS_INTRINSIC(float, __fmul_rn, (float x, float y), x * y)
GS_INTRINSIC(float, __fmaf_rn, (float x, float y, float z), fmaf(x, y, z))
GS_INTRINSIC(float, __saturatef, (float x), fminf(fmaxf(x, 0), 1))
GS_INTRINSIC(int, __float2int_rn, (float x), (int)rintf(x))
GS_INTRINSIC(int, __float_as_int, (float x), __builtin_bit_cast(int, x))
GS_INTRINSIC(unsigned, __float_as_uint, (float x), __builtin_bit_cast(unsigned, x))
GS_INTRINSIC(float, __int_as_float, (int x), __builtin_bit_cast(float, x))
GS_INTRINSIC(float, __uint_as_float, (unsigned x), __builtin_bit_cast(float, x))
GS_INTRINSIC(long long, __double_as_longlong, (double x), __builtin_bit_cast(long long, x))
GS_INTRINSIC(double, __longlong_as_double, (long long x), __builtin_bit_cast(double, x))
GS_INTRINSIC(int, __popc, (unsigned x), __builtin_popcount(x))
GS_INTRINSIC(int, __popcll, (unsigned long long x), __builtin_popcountll(x))
GS_INTRINSIC(int, __ffs, (int x), __builtin_ffs(x))
GS_INTRINSIC(int, __clz, (int x), x ? __builtin_clz(x) : 32)
GS_INTRINSIC(int, __mul24, (int x, int y), x * y)
GS_INTRINSIC(unsigned, __umulhi, (unsigned x, unsigned y), (uint64_t)x * y >> 32)
GS_INTRINSIC(void, __trap, (), __builtin_trap())
// clang-format on

// Nanoseconds, which are near enough to a GPU's cycles.
extern "C" int gs_read_clock(int clock, long *time) __asm__("clock_gettime");
inline long long clock64() {
    long now[2];
    gs_read_clock(1, now); // CLOCK_MONOTONIC
    return now[0] * 1000000000LL + now[1];
}
