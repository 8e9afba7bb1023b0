// Threads take turns on one core and are never interrupted, so every update is already atomic.
#pragma once

#define GS_ATOMIC(name, updated)                                                                   \
    template <class T, class U> T name(T *at, U operand) {                                         \
        T old = *at;                                                                               \
        T value = operand;                                                                         \
        *at = updated;                                                                             \
        return old;                                                                                \
    }

GS_ATOMIC(atomicAdd, old + value)
GS_ATOMIC(atomicSub, old - value)
GS_ATOMIC(atomicExch, value)
GS_ATOMIC(atomicMin, min(old, value))
GS_ATOMIC(atomicMax, max(old, value))
GS_ATOMIC(atomicAnd, (old & value))
GS_ATOMIC(atomicOr, old | value)
GS_ATOMIC(atomicXor, old ^ value)
GS_ATOMIC(atomicInc, old >= value ? 0 : old + 1)
GS_ATOMIC(atomicDec, old == 0 || old > value ? value : old - 1)

template <class T, class U, class V> T atomicCAS(T *at, U expected, V value) {
    T old = *at;
    if (old == (T)expected)
        *at = value;
    return old;
}

inline void __threadfence() {
}
inline void __threadfence_block() {
}
inline void __threadfence_system() {
}
