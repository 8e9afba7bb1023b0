// NVRTC has the functions built in, but not glibc's constants, or the functions' names in std.
#pragma once

#define M_E 2.7182818284590452354
#define M_LOG2E 1.4426950408889634074
#define M_LOG10E 0.43429448190325182765
#define M_LN2 0.69314718055994530942
#define M_LN10 2.30258509299404568402
#define M_PI 3.14159265358979323846
#define M_PI_2 (M_PI / 2)
#define M_PI_4 (M_PI / 4)
#define M_1_PI 0.31830988618379067154
#define M_2_PI (2 * M_1_PI)
#define M_2_SQRTPI 1.12837916709551257390
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 (M_SQRT2 / 2)
#define HUGE_VALF __builtin_bit_cast(float, 0x7F800000)
#define HUGE_VAL ((double)HUGE_VALF)

namespace std {
using ::abs, ::ceil, ::copysign, ::fabs, ::fdim, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::modf;
using ::acos, ::acosh, ::asin, ::asinh, ::atan, ::atan2, ::atanh;
using ::cbrt, ::erf, ::erfc, ::hypot, ::lgamma, ::pow, ::sqrt, ::tgamma;
using ::ceilf, ::cosf, ::expf, ::fabsf, ::floorf, ::fmaf, ::fmaxf, ::fminf, ::logf, ::powf, ::sinf,
    ::sqrtf, ::tanhf;
using ::cos, ::cosh, ::sin, ::sinh, ::tan, ::tanh;
using ::exp, ::exp2, ::expm1, ::log, ::log10, ::log1p, ::log2, ::logb;
using ::frexp, ::ilogb, ::ldexp, ::nextafter, ::remainder, ::remquo, ::scalbn;
using ::isfinite, ::isinf, ::isnan, ::signbit;
using ::llrint, ::llround, ::lrint, ::lround, ::nearbyint, ::rint, ::round, ::trunc;
} // namespace std
