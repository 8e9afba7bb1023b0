// CUB's device-wide sum, with a policy of our own in place of the one that CUB would choose.
#include <cub/device/device_reduce.cuh>

struct Policies {
    struct Tuned : cub::ChainedPolicy<300, Tuned, Tuned> {
        using ReducePolicy = cub::AgentReducePolicy<BLOCK_SIZE, ITEM_COUNT, float, VECTOR_LENGTH,
                                                    cub::REDUCTION, cub::LOADING>;
        using SingleTilePolicy = ReducePolicy;
        using SegmentedReducePolicy = ReducePolicy;
    };
    using MaxPolicy = Tuned;
};

struct Unchanged {
    __device__ float operator()(float value) const {
        return value;
    }
};

cudaError_t sum(float *total, const float *values, void *room, size_t room_bytes, unsigned n,
                cudaStream_t stream) {
    using Add = cuda::std::plus<>;
    using Sum = cub::DispatchReduce<const float *, float *, unsigned, Add, float, float, Unchanged,
                                    Policies>;
    return Sum::Dispatch(room, room_bytes, values, total, n, Add(), 0.0f, stream);
}
