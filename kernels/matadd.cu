// C = A + B for n x n matrices. The matrices are contiguous, so each is treated as one row.

constexpr size_t threads = BLOCK_X * BLOCK_Y;

struct alignas(VEC * sizeof(float)) Vector {
    float lanes[VEC];
};

extern "C" __global__ void __launch_bounds__(threads)
    matadd(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int n) {
    const size_t count = (size_t)n * n;
    const size_t first = blockIdx.x * threads + threadIdx.y * BLOCK_X + threadIdx.x;
    const size_t stride = gridDim.x * threads;

    for (size_t i = first; i < count / VEC; i += stride) {
        Vector sum = ((const Vector *)a)[i];
        const Vector other = ((const Vector *)b)[i];
        for (int lane = 0; lane < VEC; lane++)
            sum.lanes[lane] += other.lanes[lane];
        ((Vector *)c)[i] = sum;
    }
    for (size_t i = count / VEC * VEC + first; i < count; i += stride)
        c[i] = a[i] + b[i];
}
