// The references of rows.cu and rmsnorm_backward.cu. They get dense arrays, and give a warp to each
// row.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

// The sum of term(i) over a row.
template <class Term> __device__ float sum_of_row(int columns, Term term) {
    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += 32)
        sum += term(i);
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    return sum;
}

__device__ float root_of(const ELEMENT *x, int columns, float epsilon) {
    return sqrtf(sum_of_row(columns, [=](int i) { return (float)x[i] * (float)x[i]; }) / columns +
                 epsilon);
}

extern "C" __global__ void rmsnorm_plain(ELEMENT *y, const ELEMENT *x, const ELEMENT *weight,
                                         float epsilon, long long, int, int columns) {
    const size_t row = (size_t)blockIdx.x * columns;
    const float root = root_of(x + row, columns, epsilon);
    for (int i = threadIdx.x; i < columns; i += 32)
        y[row + i] = (float)x[row + i] / root * (float)weight[i];
}

// The inputs of tuning are small, so nothing need be taken off them to keep the powers finite.
extern "C" __global__ void softmax_plain(ELEMENT *y, const ELEMENT *x, long long, int,
                                         int columns) {
    const size_t row = (size_t)blockIdx.x * columns;
    const float powers = sum_of_row(columns, [=](int i) { return expf((float)x[row + i]); });
    for (int i = threadIdx.x; i < columns; i += 32)
        y[row + i] = expf((float)x[row + i]) / powers;
}

extern "C" __global__ void softmax_backward_plain(ELEMENT *dx, const ELEMENT *dy, const ELEMENT *y,
                                                  int, int columns) {
    const size_t row = (size_t)blockIdx.x * columns;
    const float product =
        sum_of_row(columns, [=](int i) { return (float)dy[row + i] * (float)y[row + i]; });
    for (int i = threadIdx.x; i < columns; i += 32)
        dx[row + i] = (float)y[row + i] * ((float)dy[row + i] - product);
}

// The block's warps share out all the rows, for 256 columns.
__device__ void weight_gradient(ELEMENT *dweight, const ELEMENT *dy, const ELEMENT *x,
                                float epsilon, int rows, int columns, int first) {
    __shared__ float sums[32][256];
    float own[8] = {};
    for (size_t row = (size_t)threadIdx.y * columns; row < (size_t)rows * columns;
         row += 32 * columns) {
        const float root = root_of(x + row, columns, epsilon);
        for (int k = 0, i = first + threadIdx.x; k < 8 && i < columns; k++, i += 32)
            own[k] += (float)dy[row + i] * (float)x[row + i] / root;
    }
    for (int k = 0; k < 8; k++)
        sums[threadIdx.y][32 * k + threadIdx.x] = own[k];
    __syncthreads();
    const int column = 32 * threadIdx.y + threadIdx.x;
    float sum = 0;
    for (int warp = 0; warp < 32 && column < 256; warp++)
        sum += sums[warp][column];
    if (column < 256 && first + column < columns)
        dweight[first + column] = sum;
}

// A block is 32 warps. The first blocks give dweight, and the rest dx.
extern "C" __global__ void __launch_bounds__(1024)
    rmsnorm_backward_plain(ELEMENT *dx, ELEMENT *dweight, const ELEMENT *dy, const ELEMENT *x,
                           const ELEMENT *weight, float epsilon, long long, int rows, int columns) {
    const int number = ((int)blockIdx.x - (columns + 255) / 256) * 32 + (int)threadIdx.y;
    if (number < 0)
        weight_gradient(dweight, dy, x, epsilon, rows, columns, 256 * blockIdx.x);
    if (number < 0 || number >= rows)
        return;
    const size_t row = (size_t)number * columns;
    const float root = root_of(x + row, columns, epsilon);
    const float product = sum_of_row(
        columns, [=](int i) { return (float)dy[row + i] * (float)weight[i] * (float)x[row + i]; });
    for (int i = threadIdx.x; i < columns; i += 32)
        dx[row + i] = ((float)dy[row + i] * (float)weight[i] -
                       (float)x[row + i] * product / columns / (root * root)) /
                      root;
}
