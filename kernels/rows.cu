// RMSNorm and softmax along the rows of a matrix of ELEMENT, whose width is a multiple of 8.
//
// LANES threads share a row, and a block takes ROWS rows. Each thread keeps up to KEPT vectors of
// the row in registers between its passes, and reads whatever lies beyond those again.
#include <cuda_bf16.h>
#include <cuda_fp16.h>

struct __align__(16) Vector {
    ELEMENT at[8];
};

__device__ __forceinline__ Vector load(const Vector *from) {
    const uint4 words = *(const uint4 *)from;
    return *(const Vector *)&words;
}

class Row {
    const Vector *start;
    int vectors;
    Vector kept[KEPT];

  public:
    size_t offset;
    bool exists;

    // A row past the last reads the last again, so that its threads still meet the others.
    __device__ Row(const Vector *matrix, int rows, int columns) : vectors(columns / 8) {
        const int number = blockIdx.x * ROWS + threadIdx.y;
        exists = number < rows;
        offset = (size_t)min(number, rows - 1) * vectors;
        start = matrix + offset;
#pragma unroll
        for (int i = 0; i < KEPT; i++)
            if (i * LANES + threadIdx.x < vectors)
                kept[i] = load(start + i * LANES + threadIdx.x);
    }

    // Calls visit(position, vector) for each of this thread's vectors.
    template <class Visit> __device__ __forceinline__ void each(Visit visit) const {
#pragma unroll
        for (int i = 0; i < KEPT; i++)
            if (i * LANES + threadIdx.x < vectors)
                visit(i * LANES + threadIdx.x, kept[i]);
        for (int position = KEPT * LANES + threadIdx.x; position < vectors; position += LANES)
            visit(position, load(start + position));
    }

    // Combines term(x) over the whole row. `Pass` gives each use its own shared memory.
    template <int Pass, class Term, class Combine>
    __device__ __forceinline__ float reduce(float total, Term term, Combine combine) const {
        each([&](int, Vector vector) {
#pragma unroll
            for (int i = 0; i < 8; i++)
                total = combine(total, term((float)vector.at[i]));
        });
#pragma unroll
        for (int distance = (LANES < 32 ? LANES : 32) / 2; distance; distance /= 2)
            total = combine(total, __shfl_xor_sync(~0u, total, distance));
        if constexpr (LANES > 32) {
            constexpr int warps = (LANES + 31) / 32;
            __shared__ float totals[ROWS][warps];
            totals[threadIdx.y][threadIdx.x / 32] = total;
            __syncthreads();
            total = totals[threadIdx.y][threadIdx.x % warps];
#pragma unroll
            for (int distance = warps / 2; distance; distance /= 2)
                total = combine(total, __shfl_xor_sync(~0u, total, distance));
        }
        return total;
    }

    __device__ __forceinline__ void put(Vector *matrix, int position, Vector vector) const {
        if (exists)
            *(uint4 *)(matrix + offset + position) = *(const uint4 *)&vector;
    }
};

constexpr int threads = LANES * ROWS;

extern "C" __global__ void __launch_bounds__(threads)
    rmsnorm(Vector *y, const Vector *x, const Vector *weight, float epsilon, int rows,
            int columns) {
    const Row row(x, rows, columns);
    const float squares = row.reduce<0>(
        0, [](float value) { return value * value; }, [](float a, float b) { return a + b; });
    const float scale = rsqrtf(squares / columns + epsilon);
    row.each([&](int position, Vector vector) {
        const Vector weights = load(weight + position);
#pragma unroll
        for (int i = 0; i < 8; i++)
            vector.at[i] = (float)vector.at[i] * scale * (float)weights.at[i];
        row.put(y, position, vector);
    });
}

extern "C" __global__ void __launch_bounds__(threads)
    softmax(Vector *y, const Vector *x, int rows, int columns) {
    constexpr float log2_e = 1.44269504f;
    const Row row(x, rows, columns);
    const float shift = -log2_e * row.reduce<0>(
                                      -INFINITY, [](float value) { return value; },
                                      [](float a, float b) { return fmaxf(a, b); });
    const auto power = [=](float value) { return exp2f(value * log2_e + shift); };
    const float scale = 1 / row.reduce<1>(0, power, [](float a, float b) { return a + b; });
    row.each([&](int position, Vector vector) {
#pragma unroll
        for (int i = 0; i < 8; i++)
            vector.at[i] = power((float)vector.at[i]) * scale;
        row.put(y, position, vector);
    });
}
