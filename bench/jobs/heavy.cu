// A fully unrolled 15 x 15 convolution, which is slow to compile.
constexpr int threads = block_size_x * block_size_y;

extern "C" __global__ void __launch_bounds__(threads)
    heavy(float *out, const float *in, const float *filter, int n) {
    const int left = blockIdx.x * block_size_x * TILE_X + threadIdx.x;
    const int top = (blockIdx.y * block_size_y + threadIdx.y) * TILE_Y;
    float sums[TILE_Y][TILE_X] = {};
#pragma unroll
    for (int tap = 0; tap < 225; tap++)
#pragma unroll
        for (int i = 0; i < TILE_Y * TILE_X; i++) {
            const float *at = &in[(top + i / TILE_X + tap / 15) * (n + 14) + left +
                                  i % TILE_X * block_size_x + tap % 15];
            sums[i / TILE_X][i % TILE_X] += (READ_ONLY ? __ldg(at) : *at) * filter[tap];
        }
#pragma unroll
    for (int i = 0; i < TILE_Y * TILE_X; i++)
        out[(top + i / TILE_X) * n + left + i % TILE_X * block_size_x] =
            sums[i / TILE_X][i % TILE_X];
}
