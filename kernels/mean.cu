// The mean of n x n values, in two steps: each block sums a share, then one block sums those.

struct alignas(VEC * sizeof(float)) Vector {
    float lanes[VEC];
};

// The sum over the block, in thread 0.
template <int Threads> __device__ float block_sum(float value) {
    __shared__ float of_warp[Threads / 32];
    for (int distance = 16; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0)
        of_warp[threadIdx.x / 32] = value;
    __syncthreads();
    value = threadIdx.x < Threads / 32 ? of_warp[threadIdx.x] : 0;
    for (int distance = Threads / 64; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    return value;
}

extern "C" __global__ void __launch_bounds__(BLOCK)
    mean_shares(float *__restrict__ shares, const float *__restrict__ values, size_t count) {
    constexpr size_t tile = BLOCK * ITEMS * VEC;
    float sums[ITEMS] = {};
    size_t start = blockIdx.x * tile;
    for (; start + tile <= count; start += gridDim.x * tile) {
        Vector loaded[ITEMS];
        for (int item = 0; item < ITEMS; item++)
            loaded[item] = ((const Vector *)(values + start))[item * BLOCK + threadIdx.x];
        for (int item = 0; item < ITEMS; item++)
            for (int lane = 0; lane < VEC; lane++)
                sums[item] += loaded[item].lanes[lane];
    }
    for (size_t i = start + threadIdx.x; i < count;
         i += BLOCK) // the last tile, if it is this block's
        sums[0] += values[i];
    for (int item = 1; item < ITEMS; item++)
        sums[0] += sums[item];
    const float sum = block_sum<BLOCK>(sums[0]);
    if (threadIdx.x == 0)
        shares[blockIdx.x] = sum;
}

extern "C" __global__ void __launch_bounds__(LAST_BLOCK)
    mean_finish(float *__restrict__ mean, const float *__restrict__ shares, int blocks,
                size_t count) {
    float sum = 0;
    for (int i = threadIdx.x; i < blocks; i += LAST_BLOCK)
        sum += shares[i];
    sum = block_sum<LAST_BLOCK>(sum);
    if (threadIdx.x == 0)
        *mean = sum / (float)count;
}
