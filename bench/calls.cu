// Measures an artefact of matadd from a caller's side, and prints JSON.
//   calls overhead CUBIN   a launch through the library against a bare cuLaunchKernel
//   calls adapt N          how a self-tuning library settles at this size
#include "matadd.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cuda_runtime.h>
#include <dlfcn.h>
#include <string>
#include <vector>

template <class... Argument> static auto driver(const char *name) {
    return (int (*)(Argument...))dlsym(dlopen("libcuda.so.1", RTLD_NOW), name);
}

static void require(int status) {
    if (!status)
        return;
    fprintf(stderr, "%s\n", matadd_strerror(status));
    exit(1);
}

// Short bursts, so that the queue never fills and only the CPU's side is measured.
template <class Launch> static double burst_us(Launch launch) {
    constexpr int count = 200;
    cudaDeviceSynchronize();
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < count; i++)
        require(launch());
    return std::chrono::duration<double, std::micro>(std::chrono::steady_clock::now() - start)
               .count() /
           count;
}

static void overhead(const char *cubin, float *c, float *a, float *b) {
    int n = 16;
    void *module, *kernel;
    void *parameters[] = {&c, &a, &b, &n};
    driver<void **, const char *>("cuModuleLoad")(&module, cubin);
    driver<void **, void *, const char *>("cuModuleGetFunction")(&kernel, module, "matadd");
    const auto launch = driver<void *, int, int, int, int, int, int, int, void *, void **, void **>(
        "cuLaunchKernel");
    std::vector<double> bare, ours;
    for (int round = 0; round < 201; round++) {
        bare.push_back(burst_us(
            [&] { return launch(kernel, 1, 1, 1, 256, 1, 1, 0, nullptr, parameters, nullptr); }));
        ours.push_back(burst_us([&] { return matadd_launch(nullptr, n, c, a, b); }));
    }
    std::sort(bare.begin(), bare.end());
    std::sort(ours.begin(), ours.end());
    printf("{\"bare_us\": %g, \"library_us\": %g}\n", bare[100], ours[100]);
}

static void adapt(int64_t n, float *c, float *a, float *b) {
    matadd_variant first, now;
    int launches = 0;
    require(matadd_select(n, &first));
    for (now = first; launches < 160 && now.number == first.number; launches++) {
        require(matadd_launch(nullptr, n, c, a, b));
        require(cudaDeviceSynchronize());
        require(matadd_select(n, &now));
    }
    printf("{\"first\": \"%s\", \"settled\": \"%s\", \"launches\": %d}\n", first.config, now.config,
           launches);
}

int main(int, char **words) {
    const bool adapting = std::string(words[1]) == "adapt";
    const int64_t n = adapting ? std::stoll(words[2]) : 16;
    float *buffers[3];
    for (float *&buffer : buffers)
        cudaMalloc(&buffer, n * n * sizeof(float));
    require(matadd_init());
    if (adapting)
        adapt(n, buffers[0], buffers[1], buffers[2]);
    else
        overhead(words[2], buffers[0], buffers[1], buffers[2]);
}
