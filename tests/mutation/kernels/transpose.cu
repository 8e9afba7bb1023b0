__global__ void transpose(float *y, const float *x, int rows, int columns) {
    __shared__ float tile[TILE][TILE];
    const unsigned across = threadIdx.x, down = threadIdx.y;
    const int row = blockIdx.y * TILE + down;
    const int column = blockIdx.x * TILE + across;
    if (row < rows && column < columns)
        tile[down][across] = x[row * columns + column];
    __syncthreads();
    const int to_row = blockIdx.x * TILE + down;
    const int to_column = blockIdx.y * TILE + across;
    const float value = tile[across][down];
    if (to_row < columns && to_column < rows)
        y[to_row * rows + to_column] = value;
}
