// A finite impulse response filter, as one would first write it. It has nothing in it for a tuner.
__global__ void fir(float *y, const float *x, const float *taps, int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    y[i] = 0;
    for (int k = 0; k < width; k++)
        y[i] += taps[k] * x[i + k];
}
