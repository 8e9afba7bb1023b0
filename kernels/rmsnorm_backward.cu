// The gradients of RMSNorm, with one pass over x and dy. A row must fit in its threads' KEPT
// vectors.
//
// A block takes rows in turn, so each thread meets the same columns again and again, and keeps its
// part of the weight's gradient in registers. A second kernel adds up the blocks' parts.
#include "rows.cuh"

// Calls visit(k, position) for each of this thread's vectors of a row.
template <class Visit> __device__ __forceinline__ void each_kept(int vectors, Visit visit) {
#pragma unroll
    for (int k = 0; k < KEPT; k++)
        if (k * LANES + threadIdx.x < vectors)
            visit(k, k * LANES + threadIdx.x);
}

// Adds the parts of the block's rows into those of its first.
__device__ __forceinline__ void gather_rows(float (&parts)[KEPT][width]) {
    __shared__ float others[width][ROWS][LANES];
#pragma unroll
    for (int k = 0; k < KEPT; k++) {
        __syncthreads();
        for (int i = 0; i < width; i++)
            others[i][threadIdx.y][threadIdx.x] = parts[k][i];
        __syncthreads();
        for (int row = 1; row < ROWS && threadIdx.y == 0; row++)
            for (int i = 0; i < width; i++)
                parts[k][i] += others[i][row][threadIdx.x];
    }
}

extern "C" __global__ void __launch_bounds__(threads)
    rmsnorm_backward(Vector *dx, float4 *of_blocks, const Vector *dy, const Vector *x,
                     const Vector *weight, float epsilon, long long pitch, int rows, int columns) {
    const int vectors = columns / width;
    float parts[KEPT][width] = {};
    for (int first = blockIdx.x * ROWS, turn = 0; first < rows;
         first += gridDim.x * ROWS, turn ^= 1) {
        const bool exists = first + threadIdx.y < rows;
        const size_t row = min(first + (int)threadIdx.y, rows - 1);
        Vector values[KEPT], gradients[KEPT];
        float sums[2] = {};
        each_kept(vectors, [&](int k, int position) {
            values[k] = load(x + row * (pitch / width) + position);
            gradients[k] = load(dy + row * vectors + position);
        });
        each_kept(vectors, [&](int k, int position) {
            const Vector weights = load(weight + position);
#pragma unroll
            for (int i = 0; i < width; i++) {
                const float value = values[k].at[i];
                sums[0] += value * value;
                sums[1] += value * (float)gradients[k].at[i] * (float)weights.at[i];
            }
        });
        across_row(sums, turn, Add());
        const float scale = rsqrtf(sums[0] / columns + epsilon);
        const float pull = sums[1] / columns * scale * scale;
        each_kept(exists ? vectors : 0, [&](int k, int position) {
            Vector result = load(weight + position);
#pragma unroll
            for (int i = 0; i < width; i++) {
                const float value = values[k].at[i], gradient = gradients[k].at[i];
                result.at[i] = scale * (gradient * (float)result.at[i] - value * pull);
                parts[k][i] += gradient * value * scale;
            }
            store(dx + row * vectors + position, result);
        });
    }
    if constexpr (ROWS > 1)
        gather_rows(parts);
    each_kept(threadIdx.y ? 0 : vectors, [&](int k, int position) {
#pragma unroll
        for (int i = 0; i < width; i += 4)
            of_blocks[((size_t)blockIdx.x * columns + position * width + i) / 4] =
                make_float4(parts[k][i], parts[k][i + 1], parts[k][i + 2], parts[k][i + 3]);
    });
}

// Its block is 32 columns by 32 of the other kernel's blocks.
extern "C" __global__ void __launch_bounds__(1024)
    add_blocks(ELEMENT *dweight, const float *of_blocks, int blocks, int columns) {
    __shared__ float sums[32][33];
    float sum = 0;
    int column = blockIdx.x * 32 + threadIdx.x;
#pragma unroll 8
    for (int block = threadIdx.y; block < (column < columns ? blocks : 0); block += 32)
        sum += of_blocks[(size_t)block * columns + column];
    sums[threadIdx.x][threadIdx.y] = sum;
    __syncthreads();
    sum = sums[threadIdx.y][threadIdx.x];
    for (int distance = 16; distance; distance /= 2)
        sum += __shfl_xor_sync(~0u, sum, distance);
    column = blockIdx.x * 32 + threadIdx.y;
    if (threadIdx.x == 0 && column < columns)
        dweight[column] = sum;
}
