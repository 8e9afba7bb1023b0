// Transposes a matrix through square tiles in shared memory, so that both the reads and the writes
// run along rows. PAD widens the tile, so that a column of it falls in different banks.

constexpr int threads = BLOCK_X * BLOCK_Y;

template <bool Whole>
__device__ void move_tile(float *__restrict__ out, const float *__restrict__ in, int rows,
                          int columns, int top, int left, float (&tile)[TILE][TILE + PAD]) {
#pragma unroll
    for (int i = 0; i < TILE * TILE / threads; i++) {
        const int x = threadIdx.x + i % (TILE / BLOCK_X) * BLOCK_X;
        const int y = threadIdx.y + i / (TILE / BLOCK_X) * BLOCK_Y;
        if (Whole || (top + y < rows && left + x < columns))
            tile[y][x] = in[(size_t)(top + y) * columns + left + x];
    }
    __syncthreads();
#pragma unroll
    for (int i = 0; i < TILE * TILE / threads; i++) {
        const int x = threadIdx.x + i % (TILE / BLOCK_X) * BLOCK_X;
        const int y = threadIdx.y + i / (TILE / BLOCK_X) * BLOCK_Y;
        if (Whole || (left + y < columns && top + x < rows))
            out[(size_t)(left + y) * rows + top + x] = tile[x][y];
    }
}

extern "C" __global__ void __launch_bounds__(threads)
    transpose(float *__restrict__ out, const float *__restrict__ in, int rows, int columns) {
    __shared__ float tile[TILE][TILE + PAD];
    const int top = (DOWNWARD ? blockIdx.x : blockIdx.y) * TILE;
    const int left = (DOWNWARD ? blockIdx.y : blockIdx.x) * TILE;
    if (rows - top >= TILE && columns - left >= TILE)
        move_tile<true>(out, in, rows, columns, top, left, tile);
    else
        move_tile<false>(out, in, rows, columns, top, left, tile);
}
