// Vector types, aligned as on a GPU, so that a misaligned access traps here too.
#pragma once

#define GS_VECTORS(name, T)                                                                        \
    struct name##1 {                                                                               \
        T x;                                                                                       \
    };                                                                                             \
    struct alignas(2 * sizeof(T)) name##2 {                                                        \
        T x, y;                                                                                    \
    };                                                                                             \
    struct name##3 {                                                                               \
        T x, y, z;                                                                                 \
    };                                                                                             \
    struct alignas(sizeof(T) < 4 ? 4 * sizeof(T) : 16) name##4 {                                   \
        T x, y, z, w;                                                                              \
    };                                                                                             \
    inline name##2 make_##name##2(T x, T y) {                                                      \
        return {x, y};                                                                             \
    }                                                                                              \
    inline name##3 make_##name##3(T x, T y, T z) {                                                 \
        return {x, y, z};                                                                          \
    }                                                                                              \
    inline name##4 make_##name##4(T x, T y, T z, T w) {                                            \
        return {x, y, z, w};                                                                       \
    }

GS_VECTORS(char, signed char)
GS_VECTORS(uchar, unsigned char)
GS_VECTORS(short, short)
GS_VECTORS(ushort, unsigned short)
GS_VECTORS(int, int)
GS_VECTORS(uint, unsigned)
GS_VECTORS(long, long)
GS_VECTORS(ulong, unsigned long)
GS_VECTORS(longlong, long long)
GS_VECTORS(ulonglong, unsigned long long)
GS_VECTORS(float, float)
GS_VECTORS(double, double)

struct dim3 {
    unsigned x, y, z;
    constexpr dim3(unsigned x = 1, unsigned y = 1, unsigned z = 1) : x(x), y(y), z(z) {
    }
};

// Loads and stores with cache hints.
#define GS_LOAD(name)                                                                              \
    template <class T> T name(const T *from) {                                                     \
        return *from;                                                                              \
    }
#define GS_STORE(name)                                                                             \
    template <class T> void name(T *to, T value) {                                                 \
        *to = value;                                                                               \
    }

GS_LOAD(__ldg)
GS_LOAD(__ldca)
GS_LOAD(__ldcg)
GS_LOAD(__ldcs)
GS_LOAD(__ldcv)
GS_STORE(__stcg)
GS_STORE(__stcs)
GS_STORE(__stwb)
GS_STORE(__stwt)
