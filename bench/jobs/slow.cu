// A small kernel that runs for 10 ms or more, so that the GPU is the bottleneck.
extern "C" __global__ void slow(float *out, const float *in, int n) {
    const int first = blockIdx.x * block_size_x * ITEMS + threadIdx.x;
    float values[ITEMS];
    for (int item = 0; item < ITEMS; item++)
        values[item] = in[(first + item * block_size_x) % n];
#pragma unroll 8
    for (int round = 0; round < 80000; round++)
        for (int item = 0; item < ITEMS; item++)
            values[item] = fmaf(values[item], 0.99999f, 1e-6f);
    for (int item = 0; item < ITEMS; item++)
        if (first + item * block_size_x < n)
            out[first + item * block_size_x] = values[item];
}
