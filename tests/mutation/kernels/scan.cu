// The running sum along each row.
__global__ void scan(int *y, const signed char *x, int rows, int columns) {
    __shared__ int sums[BLOCK];
    const unsigned lane = threadIdx.x;
    const int row = blockIdx.x;
    int carry = 0;
    for (int first = 0; first < columns; first += BLOCK) {
        const int j = first + lane;
        sums[lane] = j < columns ? x[row * columns + j] : 0;
        __syncthreads();
        for (unsigned reach = 1; reach < BLOCK; reach *= 2) {
            int before = lane >= reach ? sums[lane - reach] : 0;
            __syncthreads();
            sums[lane] += before;
            __syncthreads();
        }
        if (j < columns)
            y[row * columns + j] = carry + sums[lane];
        carry += sums[BLOCK - 1];
        __syncthreads();
    }
}
