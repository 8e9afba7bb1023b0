// CUDA C++ for the CPU: the host device puts this before a kernel's unmodified source.
// It includes no standard C++ header, because those would triple the time to compile.
#pragma once
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define GRIDSMITH_HOST 1
#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __shared__ thread_local
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __cluster_dims__(...)
#define __builtin_assume(condition) ((condition) ? (void)0 : __builtin_trap())
#define __align__(bytes) __attribute__((aligned(bytes)))

#include "vectors.h"

#include "maths.h"
#include "threads.h"

#include "atomics.h"
#include "textures.h"
#include "warp.h"

// Each launch here has ended before the next begins.
inline void cudaGridDependencySynchronize() {
}
inline void cudaTriggerProgrammaticLaunchCompletion() {
}

#define asm                                                                                        \
    _Pragma("GCC error \"the host device cannot run inline PTX; tune this kernel on a GPU\"") asm

// A kernel's address and the sizes of its parameters, found from its type.
template <size_t... Index> struct gs_indices {};
template <size_t Count, size_t... Index>
struct gs_count : gs_count<Count - 1, Count - 1, Index...> {};
template <size_t... Index> struct gs_count<0, Index...> : gs_indices<Index...> {};

template <auto Kernel> struct gs_export;
template <class... Parameter, void (*Kernel)(Parameter...)> struct gs_export<Kernel> {
    template <size_t... Index> static void call(void **values, gs_indices<Index...>) {
        Kernel(*static_cast<Parameter *>(values[Index])...);
    }
    static void thread(void **values) {
        call(values, gs_count<sizeof...(Parameter)>());
    }
    static void run(const unsigned grid[3], const unsigned block[3], void **values) {
        gs_threads::run_grid(grid, block, thread, values);
    }
    static constexpr unsigned long sizes[] = {sizeof(Parameter)..., 0};
    static constexpr gs_host_kernel kernel = {run, sizeof...(Parameter), sizes};
};

#define GS_EXPORT extern "C" __attribute__((visibility("default"))) const
#define GS_EXPORT_KERNEL(name, ...) GS_EXPORT gs_host_kernel name = gs_export<__VA_ARGS__>::kernel;
#define GS_EXPORT_VARIABLE(name, ...)                                                              \
    GS_EXPORT gs_host_variable name = {&__VA_ARGS__, sizeof(__VA_ARGS__)};

// The linker makes every `extern __shared__` array an alias of this one.
alignas(128) thread_local char gs_dynamic_shared[GS_HOST_MAX_SHARED];
