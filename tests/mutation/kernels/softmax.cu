// Each row is one warp's.
__global__ void softmax(float *y, const float *x, float scale, int rows, int columns) {
    const int row = blockIdx.x * (BLOCK / 32) + threadIdx.x / 32;
    const unsigned lane = threadIdx.x % 32;
    if (row < rows) {
        float high = -INFINITY;
        for (int j = lane; j < columns; j += 32)
            high = fmaxf(high, x[row * columns + j]);
        for (unsigned half = 16; half > 0; half /= 2)
            high = fmaxf(high, __shfl_xor_sync(~0u, high, half));
        float sum = 0.f;
        for (int j = lane; j < columns; j += 32)
            sum += expf(scale * (x[row * columns + j] - high));
        for (unsigned half = 16; half > 0; half /= 2)
            sum += __shfl_xor_sync(~0u, sum, half);
        const float share = 1 / sum;
        for (int j = lane; j < columns; j += 32)
            y[row * columns + j] = share * expf(scale * (x[row * columns + j] - high));
    }
}
