// c = a * transpose(b) on Hopper's tensor cores. a is m x k and b is n x k, in bf16 or e4m3; the
// sums are in fp32, and c is m x n in bf16.
//
// Blocks stay on their SMs, and take one tile of c after another. In each, one warp keeps a ring of
// stages filled through the tensor memory accelerator, while each warpgroup multiplies 64 rows of
// the tile. The blocks of a cluster take tiles that lie one above the other, so each loads a part of
// the slab of b that they share, and sends it to all. m4 writes out the operands of wgmma.
#include <cuda.h>

constexpr int tile_m = 64 * WARPGROUPS;
constexpr int slab_bytes = 128; // along k: one row of the swizzle
constexpr int stage_bytes = (tile_m + TILE_N) * slab_bytes;
constexpr int chunk_columns = 64; // of c, that a warp stores at once from its 16 rows
constexpr int chunk_bytes = 16 * chunk_columns * 2;
constexpr int consumer_warps = 4 * WARPGROUPS;

// Addresses in shared memory. The script's `shared` adds up the same.
struct Layout {
    unsigned start;
    __device__ unsigned a(int stage) const { return start + stage * stage_bytes; }
    __device__ unsigned b(int stage) const { return a(stage) + tile_m * slab_bytes; }
    __device__ unsigned chunk(int warp, int turn) const { return a(STAGES) + (2 * warp + turn) * chunk_bytes; }
    __device__ unsigned full(int stage) const { return chunk(consumer_warps, 0) + 8 * stage; }
    __device__ unsigned empty(int stage) const { return full(STAGES + stage); }
};

struct Ring {
    int stage = 0;
    unsigned phase = 0;
    __device__ void advance() {
        if (++stage == STAGES)
            stage = 0, phase ^= 1;
    }
};

// Tiles are taken in bands of BAND rows of clusters, so that those in progress share slabs in L2.
struct Tiles {
    int down, across;
    __device__ int count() const { return down * across; }
    __device__ int2 corner(int number) const {
        const int first = number / (BAND * across) * BAND;
        const int height = min(BAND, down - first);
        const int within = number - first * across;
        const int row = (first + within % height) * CLUSTER + blockIdx.x % CLUSTER;
        return {within / height * TILE_N, row * tile_m};
    }
};

__device__ __forceinline__ void wait(unsigned barrier, unsigned phase) {
    asm volatile("{ .reg .pred done; again: mbarrier.try_wait.parity.shared::cta.b64 done, [%0], %1; @!done bra again; }"
                 ::"r"(barrier), "r"(phase) : "memory");
}

__device__ __forceinline__ void arrive_in_block(unsigned barrier, unsigned block) {
    asm volatile("{ .reg .b32 there; mapa.shared::cluster.u32 there, %0, %1; mbarrier.arrive.shared::cluster.b64 _, [there]; }"
                 ::"r"(barrier), "r"(block) : "memory");
}

__device__ __forceinline__ void meet_cluster() {
    __syncwarp();
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <int Blocks>
__device__ __forceinline__ void load(unsigned to, const CUtensorMap &map, int x, int y, unsigned barrier) {
    if constexpr (Blocks == 1)
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], [%4];"
                     ::"r"(to), "l"(&map), "r"(x), "r"(y), "r"(barrier) : "memory");
    else
        asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes.multicast::cluster"
                     " [%0], [%1, {%2, %3}], [%4], %5;"
                     ::"r"(to), "l"(&map), "r"(x), "r"(y), "r"(barrier), "h"((unsigned short)((1 << Blocks) - 1)) : "memory");
}

// Rows of 128 bytes, swizzled in groups of eight.
__device__ __forceinline__ unsigned long long describe(unsigned address) {
    return (address & 0x3FFFF) >> 4 | 1ull << 16 | (1024ull >> 4) << 32 | 1ull << 62;
}

m4_define([|SUMS|], m4_eval(gs_TILE_N / 2))m4_dnl
// Multiplies 32 bytes along k.
__device__ __forceinline__ void multiply(float (&sums)[SUMS], unsigned a, unsigned b, int accumulates) {
    asm volatile("{ .reg .pred accumulates; setp.ne.b32 accumulates, %m4_eval(SUMS + 2), 0;"
                 "wgmma.mma_async.sync.aligned.m64n[||]gs_TILE_N[||]m4_ifelse(gs_BYTES, 1, k32.f32.e4m3.e4m3, k16.f32.bf16.bf16)"
                 " {%0[||]m4_for([|AT|], 1, SUMS - 1, [|, %AT|])}, %SUMS, %m4_eval(SUMS + 1), accumulates, 1, 1[||]m4_ifelse(gs_BYTES, 2, [|, 0, 0|]); }"
                 : "+f"(sums[0])m4_for([|AT|], 1, SUMS - 1, [|, "+f"(sums[AT])|])
                 : "l"(describe(a)), "l"(describe(b)), "r"(accumulates));
}

__device__ __forceinline__ void produce(Layout shared, Tiles tiles, const CUtensorMap &a, const CUtensorMap &b, int slabs) {
    const int share = blockIdx.x % CLUSTER * (TILE_N / CLUSTER);
    Ring ring;
    for (int tile = blockIdx.x / CLUSTER; tile < tiles.count(); tile += gridDim.x / CLUSTER) {
        const int2 corner = tiles.corner(tile);
        for (int slab = 0; slab < slabs; slab++, ring.advance()) {
            const unsigned full = shared.full(ring.stage);
            const int along = slab * (slab_bytes / BYTES);
            wait(shared.empty(ring.stage), ring.phase ^ 1);
            asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(full), "n"(stage_bytes) : "memory");
            load<1>(shared.a(ring.stage), a, along, corner.y, full);
            load<CLUSTER>(shared.b(ring.stage) + share * slab_bytes, b, along, corner.x + share, full);
        }
    }
}

// A stage is free again once every warpgroup of the cluster has read it.
__device__ __forceinline__ void release(Layout shared, int stage) {
    if (threadIdx.x % 128 < CLUSTER)
        arrive_in_block(shared.empty(stage), threadIdx.x % 128);
}

// One slab's products stay in flight while the next one's are issued.
__device__ __forceinline__ void accumulate(float (&sums)[SUMS], Layout shared, Ring &ring, int slabs) {
    int previous = 0;
    for (int slab = 0; slab < slabs; slab++, ring.advance()) {
        const unsigned a = shared.a(ring.stage) + threadIdx.x / 128 * 64 * slab_bytes;
        wait(shared.full(ring.stage), ring.phase);
        asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
        for (int along = 0; along < slab_bytes; along += 32)
            multiply(sums, a + along, shared.b(ring.stage) + along, slab | along);
        asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::: "memory");
        if (slab)
            release(shared, previous);
        previous = ring.stage;
    }
    asm volatile("wgmma.wait_group.sync.aligned 0;" ::: "memory");
#pragma unroll
    for (float &sum : sums)
        asm volatile("" : "+f"(sum)::"memory"); // no use of a sum may move above the wait
    release(shared, previous);
}

__device__ __forceinline__ unsigned pack(const float *two) {
    unsigned packed;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(packed) : "f"(two[1]), "f"(two[0]));
    return packed;
}

// Each warp has two chunks of shared memory, and fills one while the other is on its way out.
__device__ __forceinline__ void store(const float (&sums)[SUMS], Layout shared, const CUtensorMap &c, int2 corner, int &turn) {
    const int warp = threadIdx.x / 32, lane = threadIdx.x % 32;
#pragma unroll
    for (int left = 0; left < TILE_N; left += chunk_columns, turn ^= 1) {
        const unsigned chunk = shared.chunk(warp, turn);
        asm volatile("cp.async.bulk.wait_group.read 1;" ::: "memory");
        __syncwarp();
#pragma unroll
        for (int column = 0; column < chunk_columns; column += 16) {
            const float *eight = &sums[(left + column) / 2];
            const unsigned address = chunk + lane % 16 * 128 + ((column / 8 + lane / 16) ^ lane % 8) * 16;
            asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};"
                         ::"r"(address), "r"(pack(eight)), "r"(pack(eight + 2)), "r"(pack(eight + 4)), "r"(pack(eight + 6)) : "memory");
        }
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
        __syncwarp();
        if (lane == 0)
            asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3]; cp.async.bulk.commit_group;"
                         ::"l"(&c), "r"(corner.x + left), "r"(corner.y + 16 * warp), "r"(chunk) : "memory");
    }
}

extern "C" __global__ void __launch_bounds__(32 * consumer_warps + 32, 1)
    gemm(const __grid_constant__ CUtensorMap c, const __grid_constant__ CUtensorMap a,
         const __grid_constant__ CUtensorMap b, int m, int n, int k) {
    extern __shared__ char room[];
    const Layout shared = {((unsigned)__cvta_generic_to_shared(room) + 1023) & ~1023u};
    const Tiles tiles = {(m + CLUSTER * tile_m - 1) / (CLUSTER * tile_m), (n + TILE_N - 1) / TILE_N};
    const int slabs = (k * BYTES + slab_bytes - 1) / slab_bytes;
    const int warp = __shfl_sync(~0u, threadIdx.x / 32, 0);
    if (threadIdx.x < STAGES) {
        asm volatile("mbarrier.init.shared::cta.b64 [%0], 1;" ::"r"(shared.full(threadIdx.x)));
        asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(shared.empty(threadIdx.x)), "n"(WARPGROUPS * CLUSTER));
        asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
    }
    meet_cluster();

    if (warp < consumer_warps) {
        float sums[SUMS];
        Ring ring;
        int turn = 0;
        for (int tile = blockIdx.x / CLUSTER; tile < tiles.count(); tile += gridDim.x / CLUSTER) {
            accumulate(sums, shared, ring, slabs);
            store(sums, shared, c, tiles.corner(tile), turn);
        }
        asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
    } else if (threadIdx.x % 32 == 0) {
        produce(shared, tiles, a, b, slabs);
    }
    meet_cluster(); // another block may still arrive at this one's barriers
}
