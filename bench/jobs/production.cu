// A whole program, as a model's repository has them: several kernels, their launches and a main.
// Only the first kernel is tuned.
#include "production.cuh"

#ifndef WIDTH
#define WIDTH 8
#define THREADS 256
#define ROWS 1
#define UNROLL 1
#endif

__global__ void __launch_bounds__(THREADS)
    scale_rows(Value *out, const Value *in, int rows, int columns) {
    constexpr int unroll = UNROLL;
#pragma unroll 1
    for (int row = blockIdx.x * ROWS; row < min(rows, (blockIdx.x + 1) * ROWS); row++) {
        auto from = (const Pack<WIDTH> *)(in + (size_t)row * columns);
        auto to = (Pack<WIDTH> *)(out + (size_t)row * columns);
        float largest = 1e-6f;
#pragma unroll unroll
        for (int i = threadIdx.x; i < columns / WIDTH; i += THREADS)
            for (Pack<WIDTH> pack = from[i]; Value item : pack.items)
                largest = fmaxf(largest, fabsf(item));
        float scale = __frcp_rn(block_reduce(largest, cg::greater<float>()));
#pragma unroll 1
        for (int i = threadIdx.x; i < columns / WIDTH; i += THREADS) {
            Pack<WIDTH> pack = from[i];
            for (Value &item : pack.items)
                item = scale * (float)item;
            to[i] = pack;
        }
    }
}

template <int COLUMNS> __global__ void layer_norm(Value *out, const Value *in) {
    in += (size_t)blockIdx.x * COLUMNS, out += (size_t)blockIdx.x * COLUMNS;
    float sum = 0, squares = 0;
    for (int i = threadIdx.x; i < COLUMNS; i += 256)
        sum += (float)in[i];
    float mean = block_reduce(sum, cg::plus<float>()) / COLUMNS;
    for (int i = threadIdx.x; i < COLUMNS; i += 256)
        squares += ((float)in[i] - mean) * ((float)in[i] - mean);
    float scale = rsqrtf(block_reduce(squares, cg::plus<float>()) / COLUMNS + 1e-5f);
    for (int i = threadIdx.x; i < COLUMNS; i += 256)
        out[i] = scale * ((float)in[i] - mean);
}

template <int COLUMNS> __global__ void softmax(Value *out, const Value *in) {
    in += (size_t)blockIdx.x * COLUMNS, out += (size_t)blockIdx.x * COLUMNS;
    float largest = -INFINITY, sum = 0;
    for (int i = threadIdx.x; i < COLUMNS; i += 256)
        largest = fmaxf(largest, in[i]);
    largest = block_reduce(largest, cg::greater<float>());
    for (int i = threadIdx.x; i < COLUMNS; i += 256)
        sum += expf((float)in[i] - largest);
    sum = block_reduce(sum, cg::plus<float>());
    for (int i = threadIdx.x; i < COLUMNS; i += 256)
        out[i] = expf((float)in[i] - largest) / sum;
}

template <int COLUMNS> __global__ void gelu(Value *out, const Value *in) {
    for (size_t i = threadIdx.x; i < COLUMNS; i += 256) {
        float x = in[blockIdx.x * COLUMNS + i];
        out[blockIdx.x * COLUMNS + i] = x / 2 * (1 + tanhf(0.79788f * (x + 0.044715f * x * x * x)));
    }
}

template <int COLUMNS> void run_model(int rows) {
    Value *in = random_on_device(rows * COLUMNS), *out = random_on_device(rows * COLUMNS);
    report("scale_rows", [&] { scale_rows<<<rows / ROWS, THREADS>>>(out, in, rows, COLUMNS); });
    report("layer_norm", [&] { layer_norm<COLUMNS><<<rows, 256>>>(out, in); });
    report("softmax", [&] { softmax<COLUMNS><<<rows, 256>>>(out, in); });
    report("gelu", [&] { gelu<COLUMNS><<<rows, 256>>>(out, in); });
}

int main() {
    run_model<768>(1024);
    run_model<1024>(1024);
}
