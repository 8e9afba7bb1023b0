// CUTLASS's warp-specialised GEMM for Hopper, d = a * transpose(b) in bf16, with its tile, stages
// and cluster left to the tuner.
#include <cute/tensor.hpp>
#include <cutlass/epilogue/collective/default_epilogue.hpp>
#include <cutlass/epilogue/thread/linear_combination.h>
#include <cutlass/gemm/collective/collective_builder.hpp>
#include <cutlass/gemm/kernel/gemm_universal.hpp>

using Element = cutlass::bfloat16_t;
using Rows = cutlass::layout::RowMajor;
using Strides = cutlass::gemm::TagToStrideC_t<Rows>;

using Mainloop = cutlass::gemm::collective::CollectiveBuilder<
    cutlass::arch::Sm90, cutlass::arch::OpClassTensorOp, Element, Rows, 8, Element,
    cutlass::layout::ColumnMajor, 8, float,
    cute::Shape<cute::Int<TILE_ROWS>, cute::Int<TILE_COLUMNS>, cute::_64>,
    cute::Shape<cute::Int<CLUSTER_ROWS>, cute::Int<CLUSTER_COLUMNS>, cute::_1>,
    cutlass::gemm::collective::StageCount<STAGE_COUNT>,
    cutlass::gemm::KernelTmaWarpSpecialized>::CollectiveOp;
using Scaling = cutlass::epilogue::thread::LinearCombination<
    Element, 1, float, float, cutlass::epilogue::thread::ScaleType::OnlyAlphaScaling>;
using Epilogue = cutlass::epilogue::collective::detail::Sm90TmaWarpSpecializedAdapter<
    cutlass::epilogue::collective::DefaultEpilogue<Element, Strides, Strides, Scaling,
                                                   cutlass::gemm::EpilogueDefault>>;
using Gemm =
    cutlass::gemm::kernel::GemmUniversal<cute::Shape<int, int, int, int>, Mainloop, Epilogue>;

static_assert(sizeof(Gemm::Params) <= 1024 &&
                  Gemm::SharedStorageSize <= STAGE_COUNT * (TILE_ROWS + TILE_COLUMNS) * 128 + 1024,
              "the script allows for no more");

// CUTLASS makes its parameters in host code, which an artefact has none of. This step makes them
// on the device, once for all later launches.
extern "C" __global__ void describe(Gemm::Params *params, Element *d,
                                    const __grid_constant__ cute::TmaDescriptor a,
                                    const __grid_constant__ cute::TmaDescriptor b, int m, int n,
                                    int k) {
    *params = {};
    params->problem_shape = {m, n, k, 1};
    params->mainloop.tma_load_a.tma_desc_ = a;
    params->mainloop.tma_load_b.tma_desc_ = b;
    params->epilogue.ptr_D = d;
    params->epilogue.dC = params->epilogue.dD = {n, {}, 0};
}

extern "C" __global__ void __launch_bounds__(Gemm::MaxThreadsPerBlock)
    gemm(const Gemm::Params *__restrict__ params) {
    extern __shared__ __align__(1024) char shared[];
    Gemm()(*params, shared);
}
