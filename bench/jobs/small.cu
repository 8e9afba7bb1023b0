// A small kernel with many variants, written so that both tuners take it as it is.
extern "C" __global__ void small(float *c, const float *a, const float *b, int n) {
    const int first = blockIdx.x * block_size_x * ITEMS;
#pragma unroll
    for (int item = 0; item < ITEMS; item++) {
        const int i =
            first + (STRIDED ? item * block_size_x + threadIdx.x : threadIdx.x * ITEMS + item);
        if (i < n)
            c[i] = a[i] + b[i];
    }
    if (SALT && n < 0) // never; it only makes each value of SALT another binary
        c[0] = SALT;
}
