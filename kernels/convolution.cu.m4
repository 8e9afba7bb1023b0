// A 2-D filter of FILTER x FILTER taps. The input has a border, so it is FILTER - 1 larger than the
// output each way. A thread makes a patch of TILE_X x TILE_Y outputs. It reads each row of inputs
// under the patch once, into a ring of registers, and each tap once; m4 writes out the ring's turns.
//
// The schedulers are busy nearly every cycle, so the count of instructions sets the time.

constexpr int border = FILTER - 1;
constexpr int span = (TILE_X + border + 3) / 4 * 4; // of the inputs under one row of a patch
constexpr int outputs_x = BLOCK_X * TILE_X, outputs_y = BLOCK_Y * TILE_Y;
constexpr int window_x = outputs_x + border, window_y = outputs_y + border;
constexpr int turns_unrolled = ROLLED ? 1 : FILTER;

using Window = float[window_y][(window_x + 3) / 4 * 4]; // each row is aligned for float4

__constant__ __align__(8) float filter[FILTER * FILTER]; // so that one instruction can load two taps

// From global to shared memory, in one instruction. The test is inside the asm, because under an `if` the
// compiler works out each shared address from scratch.
template <int Floats> __device__ __forceinline__ void start_copy_if(bool wanted, float *to, const float *from) {
#if __CUDA_ARCH__ >= 800
    asm volatile("{ .reg .pred p; setp.ne.b32 p, %0, 0; @p cp.async.ca.shared.global [%1], [%2], %3; }"
                 :: "r"((int)wanted), "r"((unsigned)__cvta_generic_to_shared(to)), "l"(from), "n"(4 * Floats));
#else
    struct __align__(4 * Floats) Piece { float at[Floats]; };
    if (wanted)
        *(Piece *)to = *(const Piece *)from;
#endif
}

__device__ __forceinline__ void finish_copies() {
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.wait_all;" ::: "memory");
#endif
}

// Fills the top left of a window. Where its extent is a constant, the tests fold away.
template <int Floats>
__device__ __forceinline__ void stage(Window &window, const float *corner, int pitch, int columns, int rows) {
    const int own_x = threadIdx.x * Floats, own_y = threadIdx.y;
    const float *from = corner + (long long)own_y * pitch + own_x;
#pragma unroll
    for (int y = 0; y < window_y; y += BLOCK_Y, from += (long long)BLOCK_Y * pitch) {
        const bool has_row = y + BLOCK_Y <= rows || own_y < rows - y;
#pragma unroll
        for (int x = 0; x < window_x; x += BLOCK_X * Floats) {
            const bool has_column = x + BLOCK_X * Floats <= columns || own_x < columns - x;
            start_copy_if<Floats>(has_row && has_column, &window[y + own_y][x + own_x], from + x);
        }
    }
}

#if PAIRED
// Winograd's F(2, 2). Two neighbouring outputs take three products for each two taps, in place of four:
//     g0 d0 + g1 d1 = g0 (d0 - d1) + (g0 + g1) d1
//     g0 d1 + g1 d2 = g1 (d2 - d1) + (g0 + g1) d1
// An output still depends only on the inputs under the filter, but its rounding error follows the largest of them.
static_assert(TILE_X % 2 == 0 && FILTER % 2 == 1, "outputs come in pairs, and one tap is left over");

constexpr unsigned pairs = FILTER / 2, pairs_pitch = (pairs + 3) / 4 * 4;
__shared__ __align__(16) float pair_sums[FILTER][pairs_pitch]; // each g0 + g1

__device__ __forceinline__ void add_pairs_of_taps() {
#pragma unroll
    for (unsigned first = 0; first < FILTER * pairs_pitch; first += BLOCK_X * BLOCK_Y) {
        const unsigned own = first + threadIdx.y * BLOCK_X + threadIdx.x, y = own / pairs_pitch, x = own % pairs_pitch;
        if (y < FILTER && x < pairs)
            pair_sums[y][x] = filter[y * FILTER + 2 * x] + filter[y * FILTER + 2 * x + 1];
    }
}

struct Row {
    float at[span], before[span / 2], after[span / 2]; // each d0 - d1, and each d2 - d1

    __device__ __forceinline__ void prepare() {
#pragma unroll
        for (int x = 1; x + 1 < TILE_X + border; x += 2)
            before[x / 2] = at[x - 1] - at[x], after[x / 2] = at[x + 1] - at[x];
    }
};

struct Sums {
    float own[TILE_X], common[TILE_X / 2];

    __device__ __forceinline__ void add(const Row &row, const float *taps, int y) {
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            own[x] += row.at[x + border] * taps[y * FILTER + border];
#pragma unroll
        for (int tap = 0; tap < border; tap += 2)
#pragma unroll
            for (int x = 0; x < TILE_X; x += 2) {
                own[x] += row.before[(x + tap) / 2] * taps[y * FILTER + tap];
                own[x + 1] += row.after[(x + tap) / 2] * taps[y * FILTER + tap + 1];
                common[x / 2] += row.at[x + tap + 1] * pair_sums[y][tap / 2];
            }
    }
    __device__ __forceinline__ float operator[](int x) const { return own[x] + common[x / 2]; }
};
#else
struct Row {
    float at[span];

    __device__ __forceinline__ void prepare() {}
};

struct Sums {
    float own[TILE_X];

    __device__ __forceinline__ void add(const Row &row, const float *taps, int y) {
#pragma unroll
        for (int tap = 0; tap < FILTER; tap++)
#pragma unroll
            for (int x = 0; x < TILE_X; x++)
                own[x] += row.at[x + tap] * taps[y * FILTER + tap];
    }
    __device__ __forceinline__ float operator[](int x) const { return own[x]; }
};
#endif

extern "C" __global__ void __launch_bounds__(BLOCK_X * BLOCK_Y)
    convolution(float *out, const float *in, int width, int height) {
    const int block_left = blockIdx.x * outputs_x, block_top = blockIdx.y * outputs_y;
    const int left = threadIdx.x * TILE_X, top = threadIdx.y * TILE_Y;
    const int pitch = width + border;
    const int columns = pitch - block_left, rows = height + border - block_top; // of input, from the corner
    const float *corner = in + (size_t)block_top * pitch + block_left;
    const bool is_whole = columns >= window_x && rows >= window_y;

#if CONSTANT
    const float *taps = filter;
#else
    __shared__ float taps[FILTER * FILTER];
    for (int i = threadIdx.y * BLOCK_X + threadIdx.x; i < FILTER * FILTER; i += BLOCK_X * BLOCK_Y)
        taps[i] = filter[i];
#endif
#if SHARED
    __shared__ __align__(16) Window window;
    if (is_whole && (window_x | outputs_x | pitch) % 2 == 0)
        stage<2>(window, corner, pitch, window_x, window_y);
    else
        stage<1>(window, corner, pitch, min(columns, window_x), min(rows, window_y));
#endif
#if PAIRED
    add_pairs_of_taps();
#endif
    finish_copies();
    __syncthreads();

    // What lies past the input's edge reaches only outputs that are not stored.
    const auto read_row = [&](Row &row, int y) {
#if SHARED && TILE_X % 4 == 0
#pragma unroll
        for (int x = 0; x < span; x += 4) {
            const float4 four = *(const float4 *)&window[top + y][left + x];
            row.at[x] = four.x, row.at[x + 1] = four.y, row.at[x + 2] = four.z, row.at[x + 3] = four.w;
        }
#else
#pragma unroll
        for (int x = 0; x < TILE_X + border; x++) {
#if SHARED
            row.at[x] = window[top + y][left + x];
#else
            const float *at = corner + (size_t)min(top + y, rows - 1) * pitch + min(left + x, columns - 1);
            row.at[x] = READ_ONLY ? __ldg(at) : *at;
#endif
        }
#endif
        row.prepare();
    };

    Sums sums[TILE_Y] = {};
    Row ring[TILE_Y];
m4_for([|ROW|], 0, gs_TILE_Y - 2, [|m4_dnl
    read_row(ring[ROW], ROW);
|])
#pragma unroll turns_unrolled
    for (int first = 0; first < FILTER; first += TILE_Y) {m4_for([|TAP|], 0, gs_TILE_Y - 1, [|
        if (FILTER % TILE_Y && first + TAP == FILTER)
            break;
        read_row(ring[m4_eval((TAP + gs_TILE_Y - 1) % gs_TILE_Y)], first + m4_eval(TAP + gs_TILE_Y - 1));
m4_for([|OUT|], 0, gs_TILE_Y - 1, [|m4_dnl
        sums[OUT].add(ring[m4_eval((TAP + OUT) % gs_TILE_Y)], taps, first + TAP);
|])|])    }

    float *patch = out + (size_t)(block_top + top) * width + (block_left + left);
    if (TILE_X % 4 == 0 && is_whole && width % 4 == 0) {
#pragma unroll
        for (int y = 0; y < TILE_Y; y++)
#pragma unroll
            for (int x = 0; x + 3 < TILE_X; x += 4)
                *(float4 *)(patch + y * width + x) = {sums[y][x], sums[y][x + 1], sums[y][x + 2], sums[y][x + 3]};
        return;
    }
#pragma unroll
    for (int y = 0; y < TILE_Y; y++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            if (top + y + border < rows && left + x + border < columns)
                patch[y * width + x] = sums[y][x];
}
