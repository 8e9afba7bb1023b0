// CUTLASS's GEMM for Hopper, d = a * transpose(b) in bf16, as its own examples launch it. The tile,
// the cluster, the stages and the schedule are left to the tuner.
#include <cutlass/epilogue/collective/collective_builder.hpp>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/device/gemm_universal_adapter.h>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using Element = cutlass::bfloat16_t;
using Rows = cutlass::layout::RowMajor;
using Tile = cute::Shape<cute::Int<TILE_ROWS>, cute::Int<TILE_COLUMNS>, cute::_64>;
using Cluster = cute::Shape<cute::Int<CLUSTER_ROWS>, cute::Int<CLUSTER_COLUMNS>, cute::_1>;

// Two warpgroups either share each tile, or take turns at tiles of their own.
#if PING_PONG
using Schedule = cutlass::gemm::KernelTmaWarpSpecializedPingpong;
using StoreSchedule = cutlass::epilogue::TmaWarpSpecialized;
#else
using Schedule = cutlass::gemm::KernelTmaWarpSpecializedCooperative;
using StoreSchedule = cutlass::epilogue::TmaWarpSpecializedCooperative;
#endif

using Epilogue = cutlass::epilogue::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Tile, Cluster,
    cutlass::epilogue::collective::EpilogueTileAuto, float, float, void, Rows, 8, Element, Rows, 8,
    StoreSchedule>::CollectiveOp;
using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, Rows, 8, Element,
    cutlass::layout::ColumnMajor, 8, float, Tile, Cluster,
    cutlass::gemm::collective::StageCount<STAGE_COUNT>, Schedule>::CollectiveOp;
using Gemm = cutlass::gemm::device::GemmUniversalAdapter<
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>>;

cutlass::Status gemm(Element *d, const Element *a, const Element *b, int m, int n, int k,
                     int swizzle, cudaStream_t stream) {
    Gemm::Arguments arguments = {cutlass::gemm::GemmUniversalMode::kGemm,
                                 {m, n, k, 1},
                                 {a, {k, {}, 0}, b, {k, {}, 0}},
                                 {{1.0f, 0.0f}, nullptr, {n, {}, 0}, d, {n, {}, 0}}};
    cudaGetDevice(&arguments.hw_info.device_id);
    arguments.scheduler.max_swizzle_size = swizzle;
    cutlass::Status fits = Gemm::can_implement(arguments);
    return fits == cutlass::Status::kSuccess ? Gemm().run(arguments, nullptr, stream) : fits;
}
