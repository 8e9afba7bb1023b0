// One step of diffusion, with zeros beyond both ends.
__global__ void stencil(float *y, const float *x, float alpha, int n) {
    __shared__ float window[BLOCK + 2];
    const unsigned lane = threadIdx.x;
    const int i = blockIdx.x * BLOCK + lane;
    window[lane + 1] = i < n ? x[i] : 0.f;
    if (lane == 0)
        window[0] = i >= 1 ? x[i - 1] : 0.f;
    if (lane == BLOCK - 1)
        window[lane + 2] = i + 1 < n ? x[i + 1] : 0.f;
    __syncthreads();
    const float middle = window[lane + 1];
    if (i < n)
        y[i] = middle + alpha * (window[lane] - 2 * middle + window[lane + 2]);
}
