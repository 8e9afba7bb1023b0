// Shuffles and votes: each lane posts its value, the lanes meet, and each reads what it needs.
#pragma once

namespace gs_threads {

static Barrier warp_barriers[GS_HOST_MAX_THREADS]; // by the first lane of the mask
static uint64_t posted[GS_HOST_MAX_THREADS];

inline unsigned lane() {
    return current->thread % 32;
}

inline unsigned first_of_warp() {
    return current->thread - lane();
}

inline void meet(unsigned mask) {
    wait(warp_barriers[first_of_warp() + __builtin_ctz(mask)], mask);
}

// The second meeting keeps a quick lane from posting again before the others have read.
template <class T, class Reader> auto exchange(unsigned mask, T value, Reader read) {
    memcpy(&posted[current->thread], &value, sizeof value);
    meet(mask);
    auto result = read(&posted[first_of_warp()], mask & living_lanes[current->thread / 32]);
    meet(mask);
    return result;
}

// A source outside the lane's own segment of `width` lanes gives the lane its own value.
template <class T> T shuffle(unsigned mask, T value, int source, int width) {
    int from = source >= 0 && source / width == (int)lane() / width ? source : lane();
    return exchange(mask, value, [=](const uint64_t *lanes, unsigned) {
        T result;
        memcpy(&result, &lanes[from], sizeof result);
        return result;
    });
}

template <class T, class Fold> T reduce(unsigned mask, T value, Fold fold) {
    return exchange(mask, value, [=](const uint64_t *lanes, unsigned present) {
        T total = (T)lanes[__builtin_ctz(present)];
        while (present &= present - 1)
            total = fold(total, (T)lanes[__builtin_ctz(present)]);
        return total;
    });
}

} // namespace gs_threads

inline void __syncwarp(unsigned mask = ~0u) {
    gs_threads::meet(mask);
}

// Lanes do not run in step here, so a lane is only ever sure of itself.
inline unsigned __activemask() {
    return 1u << gs_threads::lane();
}

template <class T> T __shfl_sync(unsigned mask, T value, int source, int width = 32) {
    return gs_threads::shuffle(mask, value,
                               gs_threads::lane() / width * width + (source & (width - 1)), width);
}

template <class T> T __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return gs_threads::shuffle(mask, value, (int)gs_threads::lane() - (int)delta, width);
}

template <class T> T __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32) {
    return gs_threads::shuffle(mask, value, gs_threads::lane() + delta, width);
}

template <class T> T __shfl_xor_sync(unsigned mask, T value, int bits, int width = 32) {
    int source = gs_threads::lane() ^ bits;
    return gs_threads::shuffle(mask, value, source, source < (int)gs_threads::lane() ? 32 : width);
}

inline unsigned __ballot_sync(unsigned mask, int predicate) {
    unsigned vote = (unsigned)(predicate != 0) << gs_threads::lane();
    return gs_threads::reduce(mask, vote, [](unsigned a, unsigned b) { return a | b; });
}

inline int __any_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, predicate) != 0;
}

inline int __all_sync(unsigned mask, int predicate) {
    return __ballot_sync(mask, !predicate) == 0;
}

template <class T> T __reduce_add_sync(unsigned mask, T value) {
    return gs_threads::reduce(mask, value, [](T a, T b) { return a + b; });
}

template <class T> T __reduce_min_sync(unsigned mask, T value) {
    return gs_threads::reduce(mask, value, [](T a, T b) { return min(a, b); });
}

template <class T> T __reduce_max_sync(unsigned mask, T value) {
    return gs_threads::reduce(mask, value, [](T a, T b) { return max(a, b); });
}
