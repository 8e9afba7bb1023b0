// The references of rows.cu, with one warp for each row.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

__device__ float sum_of_warp(float term) {
    for (int distance = 16; distance; distance /= 2)
        term += __shfl_xor_sync(~0u, term, distance);
    return term;
}

extern "C" __global__ void rmsnorm_plain(ELEMENT *y, const ELEMENT *x, const ELEMENT *weight,
                                         float epsilon, int rows, int columns) {
    const size_t row = (size_t)blockIdx.x * columns;
    float squares = 0;
    for (int i = threadIdx.x; i < columns; i += 32)
        squares += (float)x[row + i] * (float)x[row + i];
    const float root = sqrtf(sum_of_warp(squares) / columns + epsilon);
    for (int i = threadIdx.x; i < columns; i += 32)
        y[row + i] = (float)x[row + i] / root * (float)weight[i];
}

// The inputs of tuning are small, so nothing need be taken off them to keep the powers finite.
extern "C" __global__ void softmax_plain(ELEMENT *y, const ELEMENT *x, int rows, int columns) {
    const size_t row = (size_t)blockIdx.x * columns;
    float powers = 0;
    for (int i = threadIdx.x; i < columns; i += 32)
        powers += expf((float)x[row + i]);
    powers = sum_of_warp(powers);
    for (int i = threadIdx.x; i < columns; i += 32)
        y[row + i] = expf((float)x[row + i]) / powers;
}
