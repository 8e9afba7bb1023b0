// The greatest of each row, and its sum.
__global__ void reduction(float *most, float *total, const float *x, int rows, int columns) {
    __shared__ float sums[BLOCK], highs[BLOCK];
    const unsigned lane = threadIdx.x;
    const int row = blockIdx.x;
    float sum = 0.f;
    float high = -INFINITY;
    for (int j = lane; j < columns; j += BLOCK) {
        const float value = x[row * columns + j];
        sum += value;
        high = fmaxf(high, value);
    }
    sums[lane] = sum;
    highs[lane] = high;
    __syncthreads();
    for (unsigned half = BLOCK / 2; half > 0; half /= 2) {
        if (lane < half) {
            sums[lane] += sums[lane + half];
            highs[lane] = fmaxf(highs[lane], highs[lane + half]);
        }
        __syncthreads();
    }
    if (lane == 0) {
        most[row] = highs[0];
        total[row] = sums[0];
    }
}
