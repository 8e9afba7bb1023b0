// What the kernels over the rows of a matrix share. The matrix holds ELEMENT, and each of its rows
// is a whole number of 16-byte vectors. LANES threads share a row, and a block takes ROWS rows.
#pragma once

#include <cuda_bf16.h>
#include <cuda_fp16.h>

constexpr int width = 16 / sizeof(ELEMENT);
constexpr int threads = LANES * ROWS;

struct __align__(16) Vector {
    ELEMENT at[width];
};

__device__ __forceinline__ Vector load(const Vector *from) {
    const uint4 words = *(const uint4 *)from;
    return *(const Vector *)&words;
}

__device__ __forceinline__ void store(Vector *to, Vector vector) {
    *(uint4 *)to = *(const uint4 *)&vector;
}

struct Add {
    __device__ float operator()(float a, float b) const {
        return a + b;
    }
};

// Combines each of a thread's values with those of the rest of its row. Two calls in a row need
// different turns, 0 and 1, since a thread may begin the second while another ends the first.
template <int Count, class Combine>
__device__ __forceinline__ void across_row(float (&values)[Count], int turn, Combine combine) {
    constexpr int warps = (LANES + 31) / 32;
    const auto across_lanes = [&](int lanes) {
#pragma unroll
        for (int distance = lanes / 2; distance; distance /= 2)
            for (float &value : values)
                value = combine(value, __shfl_xor_sync(~0u, value, distance));
    };
    across_lanes(LANES < 32 ? LANES : 32);
    if constexpr (warps > 1) {
        __shared__ float of_warps[2][Count][ROWS][warps];
        for (int i = 0; i < Count && threadIdx.x % 32 == 0; i++)
            of_warps[turn][i][threadIdx.y][threadIdx.x / 32] = values[i];
        __syncthreads();
        for (int i = 0; i < Count; i++)
            values[i] = of_warps[turn][i][threadIdx.y][threadIdx.x % warps];
        across_lanes(warps);
    }
}
