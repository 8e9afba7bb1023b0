// RMSNorm, with a weight and a bias.
__global__ void normalisation(float *y, const float *x, const float *weight, const float *bias,
                              float epsilon, int rows, int columns) {
    __shared__ float shares[BLOCK / 32];
    const int row = blockIdx.x;
    float sum = 0.f;
    for (int j = threadIdx.x; j < columns; j += BLOCK) {
        const float value = x[row * columns + j];
        sum += value * value;
    }
    for (unsigned half = 16; half > 0; half /= 2)
        sum += __shfl_xor_sync(~0u, sum, half);
    if (threadIdx.x % 32 == 0)
        shares[threadIdx.x / 32] = sum;
    __syncthreads();
    float squares = 0.f;
    for (int warp = 0; warp < BLOCK / 32; warp++)
        squares += shares[warp];
    const float factor = rsqrtf(squares / columns + epsilon);
    for (int j = threadIdx.x; j < columns; j += BLOCK)
        y[row * columns + j] = weight[j] * factor * x[row * columns + j] + bias[j];
}
