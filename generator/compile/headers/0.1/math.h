// NVRTC has the functions built in, but not the constants or their names in std.
#pragma once

#define M_E 2.7182818284590452354
#define M_LN2 0.69314718055994530942
#define M_LOG2E 1.4426950408889634074
#define M_PI 3.14159265358979323846
#define M_PI_2 1.57079632679489661923
#define M_SQRT2 1.41421356237309504880
#define M_SQRT1_2 0.70710678118654752440

namespace std {
using ::abs, ::ceil, ::fabs, ::floor, ::fma, ::fmax, ::fmin, ::fmod, ::round, ::trunc;
using ::acos, ::asin, ::atan, ::atan2, ::cos, ::sin, ::tan, ::tanh;
using ::erf, ::exp, ::exp2, ::isfinite, ::isinf, ::isnan, ::log, ::log2, ::pow, ::sqrt;
} // namespace std
