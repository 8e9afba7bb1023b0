// c = alpha a b + beta c
__global__ void gemm(float *c, const float *a, const float *b, float alpha, float beta, int m,
                     int n, int k) {
    __shared__ float left[TILE][TILE], right[TILE][TILE];
    const unsigned across = threadIdx.x, down = threadIdx.y;
    const int row = blockIdx.y * TILE + down;
    const int column = blockIdx.x * TILE + across;
    float sum = 0.f;
    for (int first = 0; first < k; first += TILE) {
        const int p = first + across;
        const int q = first + down;
        left[down][across] = row < m && p < k ? a[row * k + p] : 0.f;
        right[down][across] = q < k && column < n ? b[q * n + column] : 0.f;
        __syncthreads();
        for (int t = 0; t < TILE; t++)
            sum += left[down][t] * right[t][across];
        __syncthreads();
    }
    if (row < m && column < n)
        c[row * n + column] = alpha * sum + beta * c[row * n + column];
}
