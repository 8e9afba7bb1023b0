// A 2-D filter of FILTER x FILTER taps. The input has a border, so it is FILTER - 1 larger than the
// output each way. A thread makes a patch of TILE_X x TILE_Y outputs. It reads each row of inputs
// under the patch once, into a ring of registers, and each tap once; m4 writes out the ring's turns.
//
// The schedulers are busy nearly every cycle, so each instruction that is not a multiply-add costs time.

constexpr int border = FILTER - 1;
constexpr int span = (TILE_X + border + 3) / 4 * 4; // of the inputs under one row of a patch
constexpr int outputs_x = BLOCK_X * TILE_X, outputs_y = BLOCK_Y * TILE_Y;
constexpr int window_x = outputs_x + border, window_y = outputs_y + border;

using Window = float[window_y][(window_x + 3) / 4 * 4]; // each row is aligned for float4

__constant__ float filter[FILTER * FILTER];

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

__device__ __forceinline__ void apply(float (&sums)[TILE_X], const float (&row)[span], const float *taps) {
#pragma unroll
    for (int tap = 0; tap < FILTER; tap++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            sums[x] += row[x + tap] * taps[tap];
}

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
    finish_copies();
#endif
    __syncthreads();

    // What lies past the input's edge reaches only outputs that are not stored.
    const auto read_row = [&](float (&row)[span], int y) {
#if SHARED && TILE_X % 4 == 0
#pragma unroll
        for (int x = 0; x < span; x += 4) {
            const float4 four = *(const float4 *)&window[top + y][left + x];
            row[x] = four.x, row[x + 1] = four.y, row[x + 2] = four.z, row[x + 3] = four.w;
        }
#else
#pragma unroll
        for (int x = 0; x < TILE_X + border; x++) {
#if SHARED
            row[x] = window[top + y][left + x];
#else
            const float *at = corner + (size_t)min(top + y, rows - 1) * pitch + min(left + x, columns - 1);
            row[x] = READ_ONLY ? __ldg(at) : *at;
#endif
        }
#endif
    };

    float sums[TILE_Y][TILE_X] = {};
    float ring[TILE_Y][span];
m4_for([|ROW|], 0, gs_TILE_Y - 2, [|m4_dnl
    read_row(ring[ROW], ROW);
|])
#pragma unroll (ROLLED ? 1 : FILTER)
    for (int first = 0; first < FILTER; first += TILE_Y) {m4_for([|TAP|], 0, gs_TILE_Y - 1, [|
        if (FILTER % TILE_Y && first + TAP == FILTER)
            break;
        read_row(ring[m4_eval((TAP + gs_TILE_Y - 1) % gs_TILE_Y)], first + m4_eval(TAP + gs_TILE_Y - 1));
m4_for([|OUT|], 0, gs_TILE_Y - 1, [|m4_dnl
        apply(sums[OUT], ring[m4_eval((TAP + OUT) % gs_TILE_Y)], &taps[(first + TAP) * FILTER]);
|])|])    }

    float *patch = out + (size_t)(block_top + top) * width + (block_left + left);
    if (TILE_X % 4 == 0 && is_whole && width % 4 == 0) {
#pragma unroll
        for (int i = 0; i + 3 < TILE_Y * TILE_X; i += 4) {
            const float *four = &sums[0][0] + i;
            *(float4 *)(patch + i / TILE_X * width + i % TILE_X) = {four[0], four[1], four[2], four[3]};
        }
        return;
    }
#pragma unroll
    for (int y = 0; y < TILE_Y; y++)
#pragma unroll
        for (int x = 0; x < TILE_X; x++)
            if (top + y + border < rows && left + x + border < columns)
                patch[y * width + x] = sums[y][x];
}
