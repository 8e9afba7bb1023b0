// A 2-D filter of FILTER x FILTER taps. The input has a border, so it is FILTER - 1 larger than the
// output each way. A thread makes a patch of TILE_X x TILE_Y outputs. It reads each row of inputs
// under the patch once, and m4 writes out which rows of taps that row meets.

constexpr int border = FILTER - 1;
constexpr int span = (TILE_X + border + 3) / 4 * 4; // of the inputs under one row of a patch
constexpr int window_x = (BLOCK_X - 1) * TILE_X + span;
constexpr int window_y = BLOCK_Y * TILE_Y + border;

__constant__ float filter[FILTER * FILTER];

__device__ __forceinline__ float fetch(const float *in, int x, int y, int width, int height) {
    const size_t row = min(y, height + border - 1);
    const float *at = in + row * (width + border) + min(x, width + border - 1);
    return READ_ONLY ? __ldg(at) : *at;
}

__device__ __forceinline__ void apply(float (&sums)[TILE_X], const float (&row)[span], const float *taps) {
#pragma unroll
    for (int tap = 0; tap < FILTER; tap++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            sums[x] += row[x + tap] * taps[tap];
}

extern "C" __global__ void __launch_bounds__(BLOCK_X * BLOCK_Y)
    convolution(float *out, const float *in, int width, int height) {
    const int block_left = blockIdx.x * BLOCK_X * TILE_X;
    const int block_top = blockIdx.y * BLOCK_Y * TILE_Y;
    const int left = threadIdx.x * TILE_X;
    const int top = threadIdx.y * TILE_Y;
    const int thread = threadIdx.y * BLOCK_X + threadIdx.x;

#if CONSTANT
    const float *taps = filter;
#else
    __shared__ float taps[FILTER * FILTER];
    for (int i = thread; i < FILTER * FILTER; i += BLOCK_X * BLOCK_Y)
        taps[i] = filter[i];
#endif
#if SHARED
    __shared__ __align__(16) float window[window_y][window_x];
#pragma unroll 8
    for (int i = thread; i < window_y * window_x; i += BLOCK_X * BLOCK_Y)
        window[i / window_x][i % window_x] =
            fetch(in, block_left + i % window_x, block_top + i / window_x, width, height);
#endif
    __syncthreads();

    float row[span];
    const auto read_row = [&](int y) {
#if SHARED && TILE_X % 4 == 0
#pragma unroll
        for (int x = 0; x < span; x += 4) {
            const float4 four = *(const float4 *)&window[top + y][left + x];
            row[x] = four.x, row[x + 1] = four.y, row[x + 2] = four.z, row[x + 3] = four.w;
        }
#else
#pragma unroll
        for (int x = 0; x < TILE_X + border; x++)
#if SHARED
            row[x] = window[top + y][left + x];
#else
            row[x] = fetch(in, block_left + left + x, block_top + top + y, width, height);
#endif
#endif
    };

    float sums[TILE_Y][TILE_X] = {};
m4_for([|ROW|], 0, gs_TILE_Y + gs_FILTER - 2, [|
    read_row(ROW);
m4_for([|OUT|], 0, gs_TILE_Y - 1, [|m4_ifelse(m4_eval(ROW >= OUT && ROW - OUT < gs_FILTER), 1, [|m4_dnl
    apply(sums[OUT], row, &taps[m4_eval(ROW - OUT) * FILTER]);
|])|])|])

#pragma unroll
    for (int y = 0; y < TILE_Y; y++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            if (block_top + top + y < height && block_left + left + x < width)
                out[(size_t)(block_top + top + y) * width + block_left + left + x] = sums[y][x];
}
