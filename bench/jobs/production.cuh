// What the programs of a model's repository share: libraries, checks and helpers for testing.
#pragma once

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda_bf16.h>
#include <cuda_runtime.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <string>
#include <vector>

namespace cg = cooperative_groups;
typedef __nv_bfloat16 Value;

#define CHECK(call) check(call, #call)

inline void check(cudaError_t status, const std::string &what) {
    if (status != cudaSuccess) {
        fprintf(stderr, "%s: %s\n", what.c_str(), cudaGetErrorString(status));
        exit(1);
    }
}

template <int LENGTH> struct alignas(LENGTH * sizeof(Value)) Pack { Value items[LENGTH]; };

// Every thread of the block gets the result.
template <class Combine> __device__ float block_reduce(float value, Combine combine) {
    __shared__ float by_warp[32];
    auto warp = cg::tiled_partition<32>(cg::this_thread_block());
    value = cg::reduce(warp, value, combine);
    __syncthreads();
    if (warp.thread_rank() == 0)
        by_warp[warp.meta_group_rank()] = value;
    __syncthreads();
    value = by_warp[0];
    for (int other = 1; other < warp.meta_group_size(); other++)
        value = combine(value, by_warp[other]);
    return value;
}

inline Value *random_on_device(size_t count) {
    std::mt19937 generator(count);
    std::normal_distribution<float> normal;
    std::vector<Value> values(count);
    std::generate(values.begin(), values.end(), [&] { return Value(normal(generator)); });
    Value *copy = nullptr;
    CHECK(cudaMalloc(&copy, count * sizeof *copy));
    CHECK(cudaMemcpy(copy, values.data(), count * sizeof *copy, cudaMemcpyHostToDevice));
    return copy;
}

template <class Launch> void report(const char *name, Launch launch) {
    auto start = std::chrono::steady_clock::now();
    launch();
    CHECK(cudaDeviceSynchronize());
    std::chrono::duration<double, std::milli> took = std::chrono::steady_clock::now() - start;
    printf("%s: %.3f ms\n", name, took.count());
}
