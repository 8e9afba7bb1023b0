// Adds to the count of each value of a byte.
__global__ void histogram(int *counts, const unsigned char *x, int n) {
    __shared__ int own[256];
    for (int bin = threadIdx.x; bin < 256; bin += BLOCK)
        own[bin] = 0;
    __syncthreads();
    for (int i = blockIdx.x * BLOCK + threadIdx.x; i < n; i += gridDim.x * BLOCK) {
        const unsigned char value = x[i];
        atomicAdd(&own[value], 1);
    }
    __syncthreads();
    for (int bin = threadIdx.x; bin < 256; bin += BLOCK)
        atomicAdd(&counts[bin], own[bin]);
}
