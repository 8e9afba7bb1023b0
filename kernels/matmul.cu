// C = A B in fp32, all row-major: A is m x k, and B is k x n.
//
// A block makes a BLOCK_M x BLOCK_N tile of C, and walks along k in slabs of BLOCK_K that it stages
// in shared memory. A thread keeps THREAD_M x THREAD_N sums in registers, as 4 x 4 squares that are
// spread over its warp's tile, so that the warp's reads of shared memory are wide and
// conflict-free.

constexpr int lanes_n = 32 / LANES_M;
constexpr int warp_m = LANES_M * THREAD_M;
constexpr int warp_n = lanes_n * THREAD_N;
constexpr int threads = BLOCK_M / THREAD_M * (BLOCK_N / THREAD_N);

struct Slab {
    float a[BLOCK_K][BLOCK_M + 4]; // transposed, and padded against bank conflicts as it is written
    float b[BLOCK_K][BLOCK_N];
};

struct alignas(VEC * sizeof(float)) Vector {
    float lanes[VEC];
};

// A thread's share of a Rows x Columns window of a matrix, on its way to shared memory.
template <int Rows, int Columns> struct Share {
    static constexpr int across = Columns / VEC;
    static constexpr int count = Rows * across / threads;
    Vector vectors[count];

    static __device__ int row(int i) {
        return threads % across ? (threadIdx.x + i * threads) / across
                                : threadIdx.x / across + i * (threads / across);
    }
    static __device__ int column(int i) {
        return (threadIdx.x + i * threads) % across * VEC;
    }

    // Unless the window is Whole, whatever lies outside the matrix reads as zero.
    template <bool Whole>
    __device__ void load(const float *__restrict__ corner, int pitch, int rows, int columns) {
#pragma unroll
        for (int i = 0; i < count; i++) {
            const float *at = corner + (size_t)row(i) * pitch + column(i);
            if (Whole)
                vectors[i] = *(const Vector *)at;
#pragma unroll
            for (int lane = 0; lane < (Whole ? 0 : VEC); lane++)
                vectors[i].lanes[lane] = row(i) < rows && column(i) + lane < columns ? at[lane] : 0;
        }
    }
};

using ShareA = Share<BLOCK_M, BLOCK_K>;
using ShareB = Share<BLOCK_K, BLOCK_N>;

__device__ __forceinline__ void stage(Slab &slab, const ShareA &a, const ShareB &b) {
#pragma unroll
    for (int i = 0; i < ShareA::count * VEC; i++)
        slab.a[ShareA::column(i / VEC) + i % VEC][ShareA::row(i / VEC)] =
            a.vectors[i / VEC].lanes[i % VEC];
#pragma unroll
    for (int i = 0; i < ShareB::count; i++)
        *(Vector *)&slab.b[ShareB::row(i)][ShareB::column(i)] = b.vectors[i];
}

// A thread's operands for one step along k.
struct Operands {
    float a[THREAD_M];
    float b[THREAD_N];

    template <int Count>
    static __device__ void read(float (&values)[Count], const float *from, int stride) {
#pragma unroll
        for (int i = 0; i < Count; i += 4) {
            const float4 four = *(const float4 *)&from[i * stride];
            values[i] = four.x, values[i + 1] = four.y, values[i + 2] = four.z,
            values[i + 3] = four.w;
        }
    }

    __device__ void read(const Slab &slab, int step, int top, int left) {
        read(a, &slab.a[step][top], LANES_M);
        read(b, &slab.b[step][left], lanes_n);
    }

    // Snaking through the tile lets each multiply-add reuse a register of the one before.
    __device__ void multiply(float (&sums)[THREAD_M][THREAD_N]) const {
#pragma unroll
        for (int i = 0; i < THREAD_M * THREAD_N; i++) {
            const int major = i / (BY_COLUMN ? THREAD_M : THREAD_N);
            const int length = BY_COLUMN ? THREAD_M : THREAD_N;
            const int minor = major % 2 ? length - 1 - i % length : i % length;
            const int y = BY_COLUMN ? minor : major;
            const int x = BY_COLUMN ? major : minor;
            sums[y][x] += a[y] * b[x];
        }
    }
};

// The pointers are to the block's corner of each matrix; `rows` and `columns` are what remains of
// C.
template <bool Whole>
__device__ __forceinline__ void multiply_tile(float *__restrict__ c, const float *__restrict__ a,
                                              const float *__restrict__ b, int rows, int columns,
                                              int n, int k, Slab *slabs) {
    const int warp = threadIdx.x / 32;
    const int lane = threadIdx.x % 32;
    // Lanes are laid out in 2 x 2 quads, which halves the distinct words that a half-warp reads.
    const int top = warp / (BLOCK_N / warp_n) * warp_m + (lane / (2 * lanes_n) * 2 + lane % 2) * 4;
    const int left = warp % (BLOCK_N / warp_n) * warp_n + lane / 2 % lanes_n * 4;

    float sums[THREAD_M][THREAD_N] = {};
    ShareA next_a;
    ShareB next_b;
    Operands operands[2];
    int current = 0;

    next_a.load<Whole>(a, k, rows, k);
    next_b.load<Whole>(b, n, k, columns);
    stage(slabs[0], next_a, next_b);
    __syncthreads();
    operands[0].read(slabs[0], 0, top, left);

    for (int remaining = k - BLOCK_K; remaining > -BLOCK_K; remaining -= BLOCK_K) {
        if (remaining > 0) { // the last round loads its own slab again, which saves a branch below
            a += BLOCK_K;
            b += (size_t)BLOCK_K * n;
        }
        next_a.load<Whole>(a, k, rows, remaining);
        next_b.load<Whole>(b, n, remaining, columns);
#pragma unroll(Whole ? BLOCK_K / 2 : 1)
        for (int pair = 0; pair < BLOCK_K; pair += 2) {
            operands[1].read(slabs[current], pair + 1, top, left);
            operands[0].multiply(sums);
            if (pair + 2 == BLOCK_K) {
                if (BUFFERS == 1)
                    __syncthreads();
                current ^= BUFFERS - 1;
                stage(slabs[current], next_a, next_b);
                __syncthreads();
            }
            operands[0].read(slabs[current], (pair + 2) % BLOCK_K, top, left);
            operands[1].multiply(sums);
        }
    }

#pragma unroll
    for (int i = 0; i < THREAD_M * THREAD_N; i += 4) {
        const int y = top + i / THREAD_N / 4 * 4 * LANES_M + i / THREAD_N % 4;
        const int x = left + i % THREAD_N * lanes_n;
        const float *four = &sums[i / THREAD_N][i % THREAD_N];
        if (Whole)
            *(float4 *)&c[(size_t)y * n + x] = make_float4(four[0], four[1], four[2], four[3]);
#pragma unroll
        for (int j = 0; j < (Whole ? 0 : 4); j++)
            if (y < rows && x + j < columns)
                c[(size_t)y * n + x + j] = four[j];
    }
}

extern "C" __global__ void __launch_bounds__(threads, RESIDENT)
    matmul(float *__restrict__ c, const float *__restrict__ a, const float *__restrict__ b, int m,
           int n, int k) {
    extern __shared__ __align__(16) Slab slabs[];
    const int top = blockIdx.y * BLOCK_M;
    const int left = blockIdx.x * BLOCK_N;
    c += (size_t)top * n + left;
    a += (size_t)top * k;
    b += left;
    if (m - top >= BLOCK_M && n - left >= BLOCK_N && n % 4 == 0 && k % BLOCK_K == 0 && k > 0)
        multiply_tile<true>(c, a, b, BLOCK_M, BLOCK_N, n, k, slabs);
    else
        multiply_tile<false>(c, a, b, m - top, n - left, n, k, slabs);
}
