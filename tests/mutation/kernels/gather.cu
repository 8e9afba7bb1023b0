// A negative index stands for padding.
__global__ void gather(float *y, const float *x, const int *at, float scale, bool negate, int n) {
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) {
        const int from = at[i];
        const float value = from >= 0 ? scale * x[from] : 0.f;
        y[i] = negate ? -value : value;
    }
}
