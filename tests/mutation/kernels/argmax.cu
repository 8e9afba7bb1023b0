// The first place of each row's greatest value.
__global__ void argmax(int *y, const float *x, int rows, int columns) {
    const int row = blockIdx.x * BLOCK + threadIdx.x;
    if (row < rows) {
        float high = -INFINITY;
        int place = 0;
        for (int j = 0; j < columns; j++) {
            const float value = x[row * columns + j];
            place = value > high ? j : place;
            high = fmaxf(high, value);
        }
        y[row] = place;
    }
}
