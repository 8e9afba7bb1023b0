// C = A B with one thread for each element: too slow to ship, and simple enough to trust.

extern "C" __global__ void matmul_plain(float *c, const float *a, const float *b, int m, int n,
                                        int k) {
    const size_t column = blockIdx.x * blockDim.x + threadIdx.x;
    const size_t row = blockIdx.y * blockDim.y + threadIdx.y;
    if (row >= (size_t)m || column >= (size_t)n)
        return;
    float sum = 0;
    for (size_t i = 0; i < (size_t)k; i++)
        sum += a[row * k + i] * b[i * n + column];
    c[row * n + column] = sum;
}
