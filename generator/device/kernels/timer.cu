// The kernels behind runtime/timer.c.

__device__ unsigned long long nanoseconds() {
    unsigned long long now;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(now));
    return now;
}

// Holds the stream until the CPU releases this gate, or until the limit, should it never do so.
extern "C" __global__ void gs_gate(const volatile unsigned *released, unsigned number,
                                   unsigned long long limit_ns) {
    unsigned long long start = nanoseconds();
    while ((int)(*released - number) < 0 && nanoseconds() - start < limit_ns)
        continue;
}

// Evicts the L2 cache by reading. Writing would leave dirty lines for the timed work to write back.
extern "C" __global__ void gs_flush(uint4 *filler, size_t bytes) {
    unsigned seen = 0;
    size_t stride = (size_t)gridDim.x * blockDim.x;
    for (size_t i = blockIdx.x * blockDim.x + threadIdx.x; i < bytes / sizeof *filler;
         i += stride) {
        uint4 words = filler[i];
        seen |= words.x | words.y | words.z | words.w;
    }
    if (seen) // the filler is zero, but the compiler cannot know that
        filler->x = 0;
}
