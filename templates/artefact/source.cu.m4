// M_name, as tuned: M_comment.
// Made by Gridsmith from M_script; edits will be lost.
// Build it with: nvcc -c M_options
// The folders there start from the script's. nvcc makes its own binary, which was not the one timed.
#include <cuda_runtime.h>

#define GS_PRIVATE
#include "M_name.h"
#include "runtime/arithmetic.h"
#include "runtime/fill.c"
#include "runtime/layout.h"

M_first_includes[||]M_pragma_constants[||]M_macros([|#define M_macro M_value
|])
M_text

M_kernels([|M_line
|])M_macros([|#undef M_macro
|])
// Becomes a pointer of whatever type the kernel takes.
struct gs_pointer {
    const void *address;
    template <class Element> operator Element *() const { return (Element *)address; }
};

// Becomes a value of whatever type the kernel takes: these are its bytes.
template <class Bits> struct gs_bytes {
    Bits bits;
    template <class Value> operator Value() const { return *(const Value *)(const void *)&bits; }
};

static int gs_plan_and_launch(cudaStream_t stream, const int64_t *size, void **given, char *workspace, size_t bytes) {
    int device = 0, facts[4] = {};
    cudaGetDevice(&device);
    cudaDeviceGetAttribute(&facts[0], cudaDevAttrMultiProcessorCount, device);
    cudaDeviceGetAttribute(&facts[1], cudaDevAttrMaxThreadsPerBlock, device);
    cudaDeviceGetAttribute(&facts[2], cudaDevAttrMaxSharedMemoryPerBlockOptin, device);
    cudaDeviceGetAttribute(&facts[3], cudaDevAttrL2CacheSize, device);
    [[maybe_unused]] const gs_gpu gpu[1] = {{facts[0], facts[1], facts[2], facts[3]}};
    gs_math state = {false}, *math = &state;
    size_t used = 0;
    (void)workspace;
    if (!(M_accepts)M_limits)
        return M_upper[||]_ERROR_SIZE;
M_stride_limits([|    if (!(M_line))
        return M_upper[||]_ERROR_STRIDE;
|])M_preparations([|    M_line
|])    if (math->failed)
        return M_upper[||]_ERROR_SIZE;
    if (used > bytes)
        return M_upper[||]_ERROR_WORKSPACE;
M_fills([|    M_line
|])M_steps([|    if (grid[||]M_number.x && grid[||]M_number.y && grid[||]M_number.z) {
M_has_shared([|        cudaFuncSetAttribute(M_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, (int)shared[||]M_number);
|])        M_kernel<<<grid[||]M_number, block[||]M_number, shared[||]M_number, stream>>>(M_values);
    }
|])    return cudaGetLastError();
}

// As M_name[||]_launch, but a positive status is a cudaError_t.
extern "C" int M_launcher[||](M_launch_parameters) {
    const int64_t gs_size[] = {M_size_and_strides};
M_halves([|    uint16_t M_symbol[||]_bits = (uint16_t)gs_bits_of_real(M_element, M_symbol);
|])    void *gs_given[] = {M_given};
    return gs_plan_and_launch((cudaStream_t)stream, gs_size, gs_given, M_has_workspace([|(char *)workspace, bytes|], [|NULL, 0|]));
}
