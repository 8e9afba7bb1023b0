// y = max(alpha x + beta, 0) - |x| / 4
__global__ void map(float *y, const float *x, float alpha, float beta, int n) {
    const int i = blockIdx.x * BLOCK + threadIdx.x;
    if (i < n) {
        const float value = x[i];
        y[i] = fmaxf(alpha * value + beta, 0.f) - fabsf(value) / 4;
    }
}
