// This follows the source of a unit that has launchers, and gives each a form that C can call. The
// user's macros are in force here, so every name of its own starts with gs_.
#include <stdio.h>

namespace gs_entry {

template <class gs_T> struct gs_plain { typedef gs_T gs_type; };
template <class gs_T> struct gs_plain<gs_T &> : gs_plain<gs_T> {};

template <unsigned long... gs_I> struct gs_indices {};
template <unsigned long gs_N, unsigned long... gs_I>
struct gs_count : gs_count<gs_N - 1, gs_N - 1, gs_I...> {};
template <unsigned long... gs_I> struct gs_count<0, gs_I...> : gs_indices<gs_I...> {};

// Whether a status of CUTLASS, of cuBLAS or of CUDA says "not supported".
template <class gs_S>
auto gs_declines(gs_S gs_status, int) -> decltype(gs_S::kErrorMisalignedOperand, true) {
    return gs_status == gs_S::kErrorNotSupported || gs_status == gs_S::kErrorInvalidProblem ||
           gs_status == gs_S::kErrorMisalignedOperand;
}
template <class gs_S>
auto gs_declines(gs_S gs_status, int) -> decltype(gs_S::CUBLAS_STATUS_NOT_SUPPORTED, true) {
    return gs_status == gs_S::CUBLAS_STATUS_NOT_SUPPORTED;
}
template <class gs_S> bool gs_declines(gs_S gs_status, long) {
    return (long long)gs_status == cudaErrorNotSupported;
}

template <class gs_S> int gs_judge(gs_S gs_status, char *gs_reason) {
    bool gs_declined = gs_declines(gs_status, 0);
    if (!(long long)gs_status)
        return GS_LAUNCHED;
    snprintf(gs_reason, GS_REASON_BYTES,
             gs_declined ? "not supported: the launcher gave status %lld"
                         : "the launcher failed with status %lld",
             (long long)gs_status);
    return gs_declined ? GS_DECLINED : GS_LAUNCHER_FAILED;
}
inline int gs_judge(bool gs_launched, char *gs_reason) {
    if (!gs_launched)
        snprintf(gs_reason, GS_REASON_BYTES, "not supported: the launcher gave false");
    return gs_launched ? GS_LAUNCHED : GS_DECLINED;
}
inline int gs_judge(cudaError_t gs_status, char *gs_reason) {
    if (gs_status == cudaSuccess || gs_status == cudaErrorNotSupported)
        return gs_judge<int>(gs_status, gs_reason);
    snprintf(gs_reason, GS_REASON_BYTES, "the launcher failed: %s", cudaGetErrorString(gs_status));
    return GS_LAUNCHER_FAILED;
}

template <class gs_R, class... gs_P, class... gs_A>
int gs_invoke(gs_R (*gs_function)(gs_P...), char *gs_reason, gs_A &...gs_arguments) {
    return gs_judge(gs_function(gs_arguments...), gs_reason);
}
template <class... gs_P, class... gs_A>
int gs_invoke(void (*gs_function)(gs_P...), char *, gs_A &...gs_arguments) {
    gs_function(gs_arguments...);
    return GS_LAUNCHED;
}

// A launch that failed shows in the runtime's last error, whatever the launcher returns.
template <class gs_R, class... gs_P, unsigned long... gs_I>
int gs_unpack(gs_R (*gs_function)(gs_P...), void **gs_values, char *gs_reason,
              gs_indices<gs_I...>) {
    int gs_outcome =
        gs_invoke(gs_function, gs_reason, *(typename gs_plain<gs_P>::gs_type *)gs_values[gs_I]...);
    cudaError_t gs_last = cudaGetLastError();
    return gs_outcome != GS_DECLINED && gs_last ? gs_judge(gs_last, gs_reason) : gs_outcome;
}

template <class gs_R, class... gs_P>
int gs_call(gs_R (*gs_function)(gs_P...), void **gs_values, void *gs_stream, char *gs_reason) {
    static_assert(sizeof...(gs_P) > 0, "a launcher takes its arguments, and then a cudaStream_t");
    gs_values[sizeof...(gs_P) - 1] = &gs_stream;
    try {
        return gs_unpack(gs_function, gs_values, gs_reason, gs_count<sizeof...(gs_P)>());
    } catch (...) {
        snprintf(gs_reason, GS_REASON_BYTES, "the launcher threw an exception");
        return GS_LAUNCHER_FAILED;
    }
}

template <class gs_R, class... gs_P>
gs_host_launcher gs_describe(gs_R (*)(gs_P...), int (*gs_caller)(void **, void *, char *)) {
    static const unsigned long gs_sizes[] = {sizeof(gs_P)..., 0};
    return {gs_caller, sizeof...(gs_P), gs_sizes};
}

} // namespace gs_entry

#define GS_VISIBLE __attribute__((visibility("default")))
#define GS_EXPORT_LAUNCHER(gs_name, ...)                                                           \
    static int gs_name##_call(void **gs_values, void *gs_stream, char *gs_reason) {                \
        return gs_entry::gs_call(__VA_ARGS__, gs_values, gs_stream, gs_reason);                    \
    }                                                                                              \
    extern "C" {                                                                                   \
    GS_VISIBLE gs_host_launcher gs_name = gs_entry::gs_describe(__VA_ARGS__, gs_name##_call);      \
    }
#define GS_EXPORT_SYMBOL(gs_name, ...)                                                             \
    static void *gs_name##_find() {                                                                \
        void *gs_address = nullptr;                                                                \
        cudaGetSymbolAddress(&gs_address, __VA_ARGS__);                                            \
        return gs_address;                                                                         \
    }                                                                                              \
    extern "C" {                                                                                   \
    GS_VISIBLE gs_host_symbol gs_name = {gs_name##_find, sizeof(__VA_ARGS__)};                     \
    }
