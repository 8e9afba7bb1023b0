// A block reduction through CUB, written so that both tuners take it as it is.
#include <cub/block/block_load.cuh>
#include <cub/block/block_reduce.cuh>

extern "C" __global__ void reduce(int *sums, const int *values, int n) {
    using Load = cub::BlockLoad<int, block_size_x, ITEMS,
                                STRIPED ? cub::BLOCK_LOAD_STRIPED : cub::BLOCK_LOAD_DIRECT>;
    using Reduce =
        cub::BlockReduce<int, block_size_x,
                         RAKING ? cub::BLOCK_REDUCE_RAKING : cub::BLOCK_REDUCE_WARP_REDUCTIONS>;
    __shared__ typename Reduce::TempStorage storage;
    const int first = blockIdx.x * block_size_x * ITEMS;
    int items[ITEMS];
    Load().Load(values + first, items, n - first, 0);
    const int sum = Reduce(storage).Sum(items);
    if (threadIdx.x == 0)
        sums[blockIdx.x] = sum;
}
