// c = a + b. Each thread takes ITEMS vectors of VEC floats, and loads them all before it adds any.

struct alignas(VEC * sizeof(float)) Vector {
    float lanes[VEC];
};

extern "C" __global__ void __launch_bounds__(BLOCK)
    vecadd(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b,
           size_t n) {
    constexpr size_t tile = BLOCK * ITEMS * VEC;
    const size_t start = blockIdx.x * tile;
    if (start + tile > n) {
        for (size_t i = start + threadIdx.x; i < n; i += BLOCK)
            c[i] = a[i] + b[i];
        return;
    }
    Vector left[ITEMS];
    Vector right[ITEMS];
    for (int item = 0; item < ITEMS; item++) {
        left[item] = ((const Vector *)(a + start))[item * BLOCK + threadIdx.x];
        right[item] = ((const Vector *)(b + start))[item * BLOCK + threadIdx.x];
    }
    for (int item = 0; item < ITEMS; item++) {
        for (int lane = 0; lane < VEC; lane++)
            left[item].lanes[lane] += right[item].lanes[lane];
        ((Vector *)(c + start))[item * BLOCK + threadIdx.x] = left[item];
    }
}
