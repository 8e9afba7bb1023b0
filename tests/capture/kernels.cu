// One kernel for each thing that `init --capture` must work out, or must refuse. The fixture
// capture-1 is a capture of this program, so a change here needs a new one.
#include <cstdio>
#include <cstdlib>
#include <vector>

#define THREAD (blockIdx.x * blockDim.x + threadIdx.x)
typedef float real;

__global__ void twice(real *y, const real *x, int n) {
    if (THREAD < n)
        y[THREAD] = 2 * x[THREAD];
}

namespace image {
template <class T, int Power> __global__ void brighten(T *pixels, int rows, int columns, T gain) {
    int x = THREAD, y = blockIdx.y * blockDim.y + threadIdx.y;
    for (int i = 0; i < Power && x < columns && y < rows; i++)
        pixels[y * columns + x] *= gain;
}
} // namespace image

__global__ void row_sums(float *sums, float *x, int rows, int columns) {
    extern __shared__ float partial[];
    partial[threadIdx.x] = 0;
    for (int k = threadIdx.x; k < columns; k += blockDim.x)
        partial[threadIdx.x] += x[blockIdx.x * columns + k];
    __syncthreads();
    for (int k = 1; threadIdx.x == 0 && k < blockDim.x; k++)
        partial[0] += partial[k];
    if (threadIdx.x == 0)
        sums[blockIdx.x] = partial[0];
}

__global__ void reverse_tiles(float *y, const float *x) {
    __shared__ float tile[64];
    tile[threadIdx.x] = x[blockIdx.x * 64 + threadIdx.x];
    __syncthreads();
    y[blockIdx.x * 64 + threadIdx.x] = tile[63 - threadIdx.x];
}

__global__ void advance(float *field, const float *sources, int n, int step) {
    if (THREAD < n)
        field[THREAD] += sources[step];
}

__global__ void fixed_pitch(float *y, const float *x, int rows, int columns) {
    if (THREAD < columns && blockIdx.y < rows)
        y[blockIdx.y * 40 + THREAD] = -x[blockIdx.y * 40 + THREAD];
}

struct View {
    const float *from;
    int count;
    float weights[2];
    float *to;
};

__global__ void blend(View view) {
    if (THREAD < view.count)
        view.to[THREAD] = view.weights[0] * view.from[THREAD] + view.weights[1];
}

__constant__ float coefficients[4];
__constant__ float built_in[2] = {3, 5};

__global__ void polynomial(float *y, const float *x, int n) {
    float sum = built_in[n & 1];
    for (int k = 0; k < 4 && THREAD < n; k++)
        y[THREAD] = sum = sum * x[THREAD] + coefficients[k];
}

__global__ void gather(float *y, const float *table, const int *indices, const float *bias, int n) {
    if (THREAD < n)
        y[THREAD] = table[indices[THREAD]] + (bias ? bias[THREAD] : 0);
}

__global__ void negate(float4 *y, const float4 *x, int n) {
    if (THREAD < n)
        y[THREAD] = make_float4(-x[THREAD].x, -x[THREAD].y, -x[THREAD].z, -x[THREAD].w);
}

__global__ void total(float *sum, const float *x, int n) {
    for (int i = THREAD; i < n; i += gridDim.x * blockDim.x)
        atomicAdd(sum, x[i]);
}

__global__ void through_table(float *y, float **table) {
    y[THREAD] = table[0][THREAD];
}

__global__ void through_numbers(float *y, const unsigned long long *table) {
    y[THREAD] = ((const float *)table[0])[THREAD];
}

__global__ void look_back(float *y, const float *x) {
    y[THREAD] = x[(int)THREAD - 1];
}

__global__ void interleave(float *even, float *odd, const float *x) {
    even[2 * THREAD] = x[THREAD];
    odd[2 * THREAD] = -x[THREAD];
}

__device__ unsigned calls;

__global__ void count_calls(float *y, const float *x) {
    y[THREAD] = x[THREAD];
    atomicAdd(&calls, 1);
}

__global__ void in_graph(float *y) {
    y[THREAD] = THREAD;
}

template <class T> static T *on_device(std::vector<T> values) {
    T *copy = nullptr;
    cudaMalloc(&copy, values.size() * sizeof(T));
    cudaMemcpy(copy, values.data(), values.size() * sizeof(T), cudaMemcpyHostToDevice);
    return copy;
}

static float *reals(int count) {
    std::vector<float> values(count);
    for (float &value : values)
        value = 1 + rand() % 10007 / 10007.0f;
    return on_device(values);
}

static void replay_graph(float *y) {
    cudaStream_t stream;
    cudaGraph_t graph;
    cudaGraphExec_t ready;
    cudaStreamCreate(&stream);
    cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
    in_graph<<<1, 32, 0, stream>>>(y);
    cudaStreamEndCapture(stream, &graph);
    cudaGraphInstantiate(&ready, graph, 0);
    for (int i = 0; i < 5; i++)
        cudaGraphLaunch(ready, stream);
}

int main() {
    float *arena = reals(2400), *x = reals(1024), *y = reals(1024);
    for (int n : {300, 700, 700, 700})
        twice<<<(n + 127) / 128, 128>>>(arena + 800, arena, n);
    image::brighten<float, 2><<<dim3(2, 4), dim3(16, 8)>>>(reals(1024), 32, 32, 1.5f);
    for (int block : {64, 64, 128})
        row_sums<<<8, block, block * sizeof(float)>>>(y, x, 8, 96);
    reverse_tiles<<<4, 64>>>(y, x);
    float *field = reals(200);
    for (int step = 0; step < 40; step++)
        advance<<<4, 64>>>(field, x, 200, step);
    fixed_pitch<<<dim3(1, 20), 64>>>(y, x, 20, 40);
    blend<<<8, 64>>>({x + 1, 500, {0.25f, 7}, y});
    const float given[] = {0.5f, 0.25f, 2, 1};
    cudaMemcpyToSymbol(coefficients, given, sizeof given);
    polynomial<<<4, 64>>>(y, x, 250);
    std::vector<int> indices(100);
    for (int &index : indices)
        index = rand() % 50;
    gather<<<2, 64>>>(y, reals(64), on_device(indices), nullptr, 100);
    negate<<<2, 64>>>((float4 *)y, (float4 *)y, 100);
    total<<<4, 64>>>(reals(1), x, 1000);
    float **table = on_device(std::vector<float *>{x});
    through_table<<<1, 64>>>(y, table);
    through_numbers<<<1, 64>>>(y, (unsigned long long *)table);
    look_back<<<1, 64>>>(y, x + 4);
    interleave<<<1, 64>>>(y, y + 1, x);
    count_calls<<<1, 64>>>(y, x);
    replay_graph(y);
    puts(cudaGetErrorName(cudaDeviceSynchronize()));
}
