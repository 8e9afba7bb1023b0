// Checks a variant's work where it lies, so that only a few words cross the bus.
#define GS_INLINE static __device__ inline
#include "gridsmith/element.h"
#include "gridsmith/findings.h"

#define FOR_EACH(i, count)                                                                         \
    for (gs_bits i = blockIdx.x * blockDim.x + threadIdx.x; i < (count);                           \
         i += gridDim.x * blockDim.x)

// Adds up a value over the grid, with one atomic for each warp.
__device__ void accumulate(gs_bits *total, gs_bits value) {
    for (unsigned distance = min(blockDim.x, 32u) / 2; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0 && value)
        atomicAdd(total, value);
}

// One-to-one in `word`, so that a change to a single word always changes the sum.
__device__ gs_bits mix(gs_bits word, gs_bits position) {
    word = (word ^ position * 0x9E3779B97F4A7C15ull) * 0xBF58476D1CE4E5B9ull;
    return word ^ word >> 29;
}

extern "C" __global__ void gs_checksum(const gs_region *regions, gs_bits *sums) {
    gs_region region = regions[blockIdx.y];
    gs_bits head = min((16 - region.start % 16) % 16, region.bytes);
    gs_bits pairs = (region.bytes - head) / 16;
    const unsigned char *bytes = (const unsigned char *)region.start;
    const ulonglong2 *body = (const ulonglong2 *)(region.start + head);
    gs_bits sum = 0;
    FOR_EACH(i, pairs) {
        ulonglong2 pair = body[i];
        sum += mix(pair.x, 2 * i) + mix(pair.y, 2 * i + 1);
    }
    FOR_EACH(i, region.bytes - 16 * pairs) {
        sum += mix(bytes[i < head ? i : i + 16 * pairs], ~i);
    }
    accumulate(&sums[blockIdx.y], sum);
}

extern "C" __global__ void gs_spoil(void *output, const void *want, gs_bits count, gs_type type) {
    FOR_EACH(i, count) {
        gs_store(type, output, i, gs_poison(type, gs_load(type, want, i)));
    }
}

extern "C" __global__ void gs_compare(const void *got, const void *want, gs_bits count,
                                      gs_type type, gs_tolerance tolerance, gs_mismatches *found) {
    gs_bits wrong = 0;
    FOR_EACH(i, count) {
        if (!gs_agree(type, gs_load(type, got, i), gs_load(type, want, i), tolerance) && !wrong++)
            atomicMax(&found->first_inverted, ~i);
    }
    accumulate(&found->count, wrong);
}
