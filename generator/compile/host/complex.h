// Stands in for cuComplex.h.
#pragma once

#define GS_COMPLEX_TYPE(Complex, Pair, Real, f)                                                    \
    using Complex = Pair;                                                                          \
    inline Complex make_##Complex(Real x, Real y) {                                                \
        return {x, y};                                                                             \
    }                                                                                              \
    inline Real cuCreal##f(Complex a) {                                                            \
        return a.x;                                                                                \
    }                                                                                              \
    inline Real cuCimag##f(Complex a) {                                                            \
        return a.y;                                                                                \
    }                                                                                              \
    inline Real cuCabs##f(Complex a) {                                                             \
        return hypot##f(a.x, a.y);                                                                 \
    }                                                                                              \
    inline Complex cuConj##f(Complex a) {                                                          \
        return {a.x, -a.y};                                                                        \
    }                                                                                              \
    inline Complex cuCadd##f(Complex a, Complex b) {                                               \
        return {a.x + b.x, a.y + b.y};                                                             \
    }                                                                                              \
    inline Complex cuCsub##f(Complex a, Complex b) {                                               \
        return {a.x - b.x, a.y - b.y};                                                             \
    }                                                                                              \
    inline Complex cuCmul##f(Complex a, Complex b) {                                               \
        return {a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x};                                     \
    }                                                                                              \
    inline Complex cuCfma##f(Complex a, Complex b, Complex c) {                                    \
        return cuCadd##f(cuCmul##f(a, b), c);                                                      \
    }                                                                                              \
    inline Complex cuCdiv##f(Complex a, Complex b) {                                               \
        Real square = b.x * b.x + b.y * b.y;                                                       \
        return cuCmul##f(a, {b.x / square, -b.y / square});                                        \
    }

GS_COMPLEX_TYPE(cuFloatComplex, float2, float, f)
GS_COMPLEX_TYPE(cuDoubleComplex, double2, double, )

using cuComplex = cuFloatComplex;
inline cuComplex make_cuComplex(float x, float y) {
    return {x, y};
}
