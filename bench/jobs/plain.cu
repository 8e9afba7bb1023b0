// Twelve kernels as one would first write them, with nothing in them for a tuner.

__global__ void saxpy(float *y, const float *x, float a, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n)
        y[i] += a * x[i];
}

__global__ void bias_gelu(float *y, const float *x, const float *bias, int rows, int columns) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= rows * columns)
        return;
    float v = x[i] + bias[i % columns];
    y[i] = 0.5f * v * (1 + erff(0.70710678f * v));
}

__global__ void split_heads(float *y, const float *x, int tokens, int heads, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= tokens * heads * width)
        return;
    int head = i / (tokens * width), token = i / width % tokens;
    y[i] = x[(token * heads + head) * width + i % width];
}

__global__ void embed(float *y, const int *ids, const float *table, int rows, int columns) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < rows * columns)
        y[i] = table[ids[i / columns] * columns + i % columns];
}

__global__ void column_sums(float *y, const float *x, int rows, int columns) {
    int column = blockIdx.x * blockDim.x + threadIdx.x;
    if (column >= columns)
        return;
    y[column] = 0;
    for (int row = 0; row < rows; row++)
        y[column] += x[row * columns + column];
}

__global__ void potential(float *y, const float *points, int n) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    float sum = 0;
    for (int j = 0; j < n; j++) {
        float dx = points[2 * i] - points[2 * j], dy = points[2 * i + 1] - points[2 * j + 1];
        sum += rsqrtf(dx * dx + dy * dy + 0.01f);
    }
    y[i] = sum;
}

// One warp for each row.
__global__ void row_norm(float *y, const float *x, int rows, int columns) {
    int row = (blockIdx.x * blockDim.x + threadIdx.x) / 32, lane = threadIdx.x % 32;
    if (row >= rows)
        return;
    float sum = 0;
    for (int i = lane; i < columns; i += 32)
        sum += x[row * columns + i] * x[row * columns + i];
    for (int step = 16; step; step /= 2)
        sum += __shfl_xor_sync(~0u, sum, step);
    for (int i = lane; i < columns; i += 32)
        y[row * columns + i] = x[row * columns + i] * rsqrtf(sum / columns + 1e-6f);
}

// One block for each row.
__global__ void row_sums(float *y, const float *x, int columns) {
    __shared__ float sums[1024];
    float sum = 0;
    for (int i = threadIdx.x; i < columns; i += blockDim.x)
        sum += x[blockIdx.x * columns + i];
    sums[threadIdx.x] = sum;
    for (int step = blockDim.x / 2; step; step /= 2) {
        __syncthreads();
        if (threadIdx.x < step)
            sums[threadIdx.x] += sums[threadIdx.x + step];
    }
    if (threadIdx.x == 0)
        y[blockIdx.x] = sums[0];
}

__global__ void transpose(float *y, const float *x, int n) {
    int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n && j < n)
        y[i * n + j] = x[j * n + i];
}

__global__ void heat(float *y, const float *x, int n) {
    int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || j >= n)
        return;
    float around = x[max(i - 1, 0) * n + j] + x[min(i + 1, n - 1) * n + j] +
                   x[i * n + max(j - 1, 0)] + x[i * n + min(j + 1, n - 1)];
    y[i * n + j] = 0.6f * x[i * n + j] + 0.1f * around;
}

__global__ void box_blur(float *y, const float *x, int n, int radius) {
    int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || j >= n)
        return;
    float sum = 0;
    for (int di = -radius; di <= radius; di++)
        for (int dj = -radius; dj <= radius; dj++)
            sum += x[min(max(i + di, 0), n - 1) * n + min(max(j + dj, 0), n - 1)];
    y[i * n + j] = sum / ((2 * radius + 1) * (2 * radius + 1));
}

__global__ void square(float *y, const float *x, int n) {
    int i = blockIdx.y * blockDim.y + threadIdx.y, j = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n || j >= n)
        return;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += x[i * n + k] * x[k * n + j];
    y[i * n + j] = sum;
}
