// A 2-D filter of FILTER x FILTER taps. The input has a border, so it is FILTER - 1 larger than the
// output each way. A thread makes a patch of TILE_X x TILE_Y outputs. It reads each row of inputs
// under the patch once, into a ring of registers, and each tap once; m4 writes out the ring's turns.

constexpr int border = FILTER - 1;
constexpr int span = (TILE_X + border + 3) / 4 * 4; // of the inputs under one row of a patch
constexpr int window_x = (BLOCK_X - 1) * TILE_X + span;
constexpr int window_y = BLOCK_Y * TILE_Y + border;

__constant__ float filter[FILTER * FILTER];

__device__ __forceinline__ float load(const float *at) {
    return READ_ONLY ? __ldg(at) : *at;
}

__device__ __forceinline__ float fetch(const float *in, int x, int y, int width, int height) {
    const size_t row = min(y, height + border - 1);
    return load(in + row * (width + border) + min(x, width + border - 1));
}

// Fills a window that lies wholly inside the input. Every offset is a constant, so an element costs
// a load and a store.
template <class Read> __device__ __forceinline__ void stage(float (&window)[window_y][window_x], Read read) {
#pragma unroll
    for (int y = 0; y < window_y; y += BLOCK_Y)
#pragma unroll
        for (int x = 0; x < window_x; x += BLOCK_X)
            if ((y + BLOCK_Y <= window_y || y + threadIdx.y < window_y) &&
                (x + BLOCK_X <= window_x || x + threadIdx.x < window_x))
                window[y + threadIdx.y][x + threadIdx.x] = read(x, y);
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
    const float *corner = in + (size_t)(block_top + threadIdx.y) * (width + border) + block_left + threadIdx.x;
    if (block_left + window_x <= width + border && block_top + window_y <= height + border)
        stage(window, [=](int x, int y) { return load(corner + y * (width + border) + x); });
    else
        for (int i = thread; i < window_y * window_x; i += BLOCK_X * BLOCK_Y)
            window[i / window_x][i % window_x] =
                fetch(in, block_left + i % window_x, block_top + i / window_x, width, height);
#endif
    __syncthreads();

    const auto read_row = [&](float (&row)[span], int y) {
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
    float rows[TILE_Y][span];
m4_for([|ROW|], 0, gs_TILE_Y - 2, [|m4_dnl
    read_row(rows[ROW], ROW);
|])
#pragma unroll (ROLLED ? 1 : FILTER)
    for (int first = 0; first < FILTER; first += TILE_Y) {m4_for([|TAP|], 0, gs_TILE_Y - 1, [|
        if (FILTER % TILE_Y && first + TAP == FILTER)
            break;
        read_row(rows[m4_eval((TAP + gs_TILE_Y - 1) % gs_TILE_Y)], first + m4_eval(TAP + gs_TILE_Y - 1));
m4_for([|OUT|], 0, gs_TILE_Y - 1, [|m4_dnl
        apply(sums[OUT], rows[m4_eval((TAP + OUT) % gs_TILE_Y)], &taps[(first + TAP) * FILTER]);
|])|])    }

    float *patch = out + (size_t)(block_top + top) * width + block_left + left;
    const bool is_whole = block_top + top + TILE_Y <= height && block_left + left + TILE_X <= width;
    if (TILE_X % 4 == 0 && is_whole && width % 4 == 0) {
#pragma unroll
        for (int i = 0; i + 3 < TILE_Y * TILE_X; i += 4) {
            const float *four = &sums[0][0] + i;
            *(float4 *)(patch + i / TILE_X * width + i % TILE_X) = {four[0], four[1], four[2], four[3]};
        }
        return;
    }
#pragma unroll
    for (int y = 0; y < TILE_Y; y++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            if (block_top + top + y < height && block_left + left + x < width)
                patch[y * width + x] = sums[y][x];
}
