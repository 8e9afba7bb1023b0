// The part of the CUDA runtime that a launcher may use on the host device. All work is done by the
// time that a call returns.
#pragma once

typedef struct CUstream_st *cudaStream_t;
enum cudaError_t {
    cudaSuccess = 0,
    cudaErrorInvalidValue = 1,
    cudaErrorInvalidConfiguration = 9,
    cudaErrorNotSupported = 801
};
enum cudaMemcpyKind {
    cudaMemcpyHostToDevice = 1,
    cudaMemcpyDeviceToHost,
    cudaMemcpyDeviceToDevice,
    cudaMemcpyDefault
};
enum cudaDeviceAttr { cudaDevAttrMultiProcessorCount = 16 };
enum cudaFuncAttribute { cudaFuncAttributeMaxDynamicSharedMemorySize = 8 };

static cudaError_t gs_last_error;

inline cudaError_t cudaPeekAtLastError() {
    return gs_last_error;
}
inline cudaError_t cudaGetLastError() {
    cudaError_t last = gs_last_error;
    gs_last_error = cudaSuccess;
    return last;
}
inline const char *cudaGetErrorString(cudaError_t status) {
    return status == cudaErrorInvalidConfiguration ? "invalid configuration argument" : "an error";
}
inline cudaError_t cudaStreamSynchronize(cudaStream_t) {
    return cudaSuccess;
}
inline cudaError_t cudaDeviceSynchronize() {
    return cudaSuccess;
}
inline cudaError_t cudaGetDevice(int *device) {
    *device = 0;
    return cudaSuccess;
}
inline cudaError_t cudaDeviceGetAttribute(int *value, cudaDeviceAttr, int) {
    *value = 4;
    return cudaSuccess;
}
template <class Kernel> cudaError_t cudaFuncSetAttribute(Kernel, cudaFuncAttribute, int) {
    return cudaSuccess;
}
template <class T> cudaError_t cudaGetSymbolAddress(void **address, T &variable) {
    *address = (void *)&variable;
    return cudaSuccess;
}
inline cudaError_t cudaMemsetAsync(void *to, int byte, size_t bytes, cudaStream_t = nullptr) {
    memset(to, byte, bytes);
    return cudaSuccess;
}
inline cudaError_t cudaMemcpyAsync(void *to, const void *from, size_t bytes, cudaMemcpyKind,
                                   cudaStream_t = nullptr) {
    memmove(to, from, bytes);
    return cudaSuccess;
}

// What compile/source/chevrons.h turns a launch into.
template <class Thread>
void gs_launch(Thread thread, dim3 grid, dim3 block, size_t shared = 0, cudaStream_t = nullptr) {
    const unsigned extents[2][3] = {{grid.x, grid.y, grid.z}, {block.x, block.y, block.z}};
    if (1ull * block.x * block.y * block.z - 1 >= GS_HOST_MAX_THREADS ||
        !(grid.x && grid.y && grid.z) || shared > GS_HOST_MAX_SHARED) {
        gs_last_error = cudaErrorInvalidConfiguration;
        return;
    }
    gs_threads::run_grid(
        extents[0], extents[1], [](void **own) { (*(Thread *)own)(); }, (void **)&thread);
}
