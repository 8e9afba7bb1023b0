// RMSNorm, softmax and the gradient of softmax. Each thread keeps up to KEPT vectors of its row in
// registers between its passes, and reads whatever lies beyond those again. The loop over
// those is not unrolled, because that would take registers from the usual case.
#include "rows.cuh"

class Row {
    const Vector *start;
    int vectors;
    int number;
    Vector kept[KEPT];

  public:
    bool exists;

    // A row past the last reads the last again, so that its threads still meet the others.
    __device__ Row(const Vector *matrix, long long pitch, int rows, int columns)
        : vectors(columns / width), number(blockIdx.x * ROWS + threadIdx.y), exists(number < rows) {
        number = min(number, rows - 1);
        start = matrix + number * (pitch / width);
#pragma unroll
        for (int i = 0; i < KEPT; i++)
            if (i * LANES + threadIdx.x < vectors)
                kept[i] = load(start + i * LANES + threadIdx.x);
    }

    // This row's vector at a position, in a dense matrix.
    template <class Matrix> __device__ Matrix *in(Matrix *matrix, int position) const {
        return matrix + (size_t)number * vectors + position;
    }

    // Calls visit(position, vector) for each of this thread's vectors.
    template <class Visit> __device__ __forceinline__ void each(Visit visit) const {
#pragma unroll
        for (int i = 0; i < KEPT; i++)
            if (i * LANES + threadIdx.x < vectors)
                visit(i * LANES + threadIdx.x, kept[i]);
#pragma unroll 1
        for (int position = KEPT * LANES + threadIdx.x; position < vectors; position += LANES)
            visit(position, load(start + position));
    }

    // Calls visit(position, vector, the other row's vector).
    template <class Visit>
    __device__ __forceinline__ void each_with(const Row &other, Visit visit) const {
#pragma unroll
        for (int i = 0; i < KEPT; i++)
            if (i * LANES + threadIdx.x < vectors)
                visit(i * LANES + threadIdx.x, kept[i], other.kept[i]);
#pragma unroll 1
        for (int position = KEPT * LANES + threadIdx.x; position < vectors; position += LANES)
            visit(position, load(start + position), load(other.start + position));
    }

    // Combines term(x) over the whole row.
    template <class Term, class Combine>
    __device__ __forceinline__ float reduce(int turn, float first, Term term,
                                            Combine combine) const {
        float total[] = {first};
        each([&](int, Vector vector) {
#pragma unroll
            for (int i = 0; i < width; i++)
                total[0] = combine(total[0], term((float)vector.at[i]));
        });
        across_row(total, turn, combine);
        return total[0];
    }

    __device__ __forceinline__ void put(Vector *matrix, int position, Vector vector) const {
        if (exists)
            store(in(matrix, position), vector);
    }
};

extern "C" __global__ void __launch_bounds__(threads)
    rmsnorm(Vector *y, const Vector *x, const Vector *weight, float epsilon, long long pitch,
            int rows, int columns) {
    const Row row(x, pitch, rows, columns);
    const Row weights(weight, 0, rows, columns); // on their way while the row is summed
    const float squares = row.reduce(
        0, 0, [](float value) { return value * value; }, Add());
    const float scale = rsqrtf(squares / columns + epsilon);
    row.each_with(weights, [&](int position, Vector vector, Vector factors) {
#pragma unroll
        for (int i = 0; i < width; i++)
            vector.at[i] = (float)vector.at[i] * scale * (float)factors.at[i];
        row.put(y, position, vector);
    });
}

extern "C" __global__ void __launch_bounds__(threads)
    softmax(Vector *y, const Vector *x, long long pitch, int rows, int columns) {
    constexpr float log2_e = 1.44269504f;
    const Row row(x, pitch, rows, columns);
    const float shift = -log2_e * row.reduce(
                                      0, -INFINITY, [](float value) { return value; },
                                      [](float a, float b) { return fmaxf(a, b); });
    const auto power = [=](float value) { return exp2f(value * log2_e + shift); };
    const float scale = 1 / row.reduce(1, 0, power, Add());
    row.each([&](int position, Vector vector) {
#pragma unroll
        for (int i = 0; i < width; i++)
            vector.at[i] = power((float)vector.at[i]) * scale;
        row.put(y, position, vector);
    });
}

extern "C" __global__ void __launch_bounds__(threads)
    softmax_backward(Vector *dx, const Vector *dy, const Vector *y, int rows, int columns) {
    const Row row(dy, columns, rows, columns);
    float product[] = {0};
    row.each([&](int position, Vector gradients) {
        const Vector shares = load(row.in(y, position));
#pragma unroll
        for (int i = 0; i < width; i++)
            product[0] += (float)gradients.at[i] * (float)shares.at[i];
    });
    across_row(product, 0, Add());
    row.each([&](int position, Vector gradients) {
        const Vector shares = load(row.in(y, position));
#pragma unroll
        for (int i = 0; i < width; i++)
            gradients.at[i] = (float)shares.at[i] * ((float)gradients.at[i] - product[0]);
        row.put(dx, position, gradients);
    });
}
