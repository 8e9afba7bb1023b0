// A thread's position among all, and their number, in any 2-D grid of 2-D blocks.
#pragma once

constexpr size_t threads = BLOCK_X * BLOCK_Y;

__device__ inline size_t flat_index() {
    const size_t block = (size_t)blockIdx.y * gridDim.x + blockIdx.x;
    return block * threads + threadIdx.y * BLOCK_X + threadIdx.x;
}

__device__ inline size_t flat_count() {
    return (size_t)gridDim.x * gridDim.y * threads;
}
