// Ways to launch that `gridsmith capture` must see, and must not disturb. The first word chooses.
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <dlfcn.h>
#include <thread>
#include <unistd.h>
#include <vector>

#include <cuda.h>

__global__ void add(int *values, int amount) {
    atomicAdd(&values[blockIdx.x * blockDim.x + threadIdx.x], amount);
}

// It gives up after some seconds, so that nothing can hang.
__global__ void await(volatile int *flag, int *values) {
    for (long long start = clock64(); !*flag && clock64() - start < 60000000000LL;) {
    }
    values[0] += *flag;
}

static int *zeros(size_t count) {
    int *values = nullptr;
    cudaMalloc(&values, count * sizeof(int));
    cudaMemset(values, 0, count * sizeof(int));
    cudaDeviceSynchronize();
    return values;
}

static void from_threads(int *values) {
    std::vector<std::thread> threads;
    for (int amount = 1; amount <= 4; amount++)
        threads.emplace_back([=] {
            cudaStream_t stream;
            cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
            for (int i = 0; i < 500; i++)
                add<<<1, 32, 0, amount == 1 ? cudaStreamPerThread : stream>>>(values, amount);
        });
    for (std::thread &thread : threads)
        thread.join();
}

static void by_every_call(int *values) {
    struct {
        int *values;
        int amount;
    } block = {values, 7};
    size_t bytes = sizeof(int *) + sizeof(int);
    void *each[] = {&block.values, &block.amount};
    void *extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &block, CU_LAUNCH_PARAM_BUFFER_SIZE, &bytes,
                     CU_LAUNCH_PARAM_END};
    auto launch =
        (decltype(cuLaunchKernel) *)dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuLaunchKernel");
    CUfunction function;
    cudaGetFuncBySymbol(&function, (void *)add);
    launch(function, 1, 1, 1, 32, 1, 1, 0, nullptr, each, nullptr);
    launch(function, 1, 1, 1, 32, 1, 1, 0, nullptr, nullptr, extra);
    cudaLaunchCooperativeKernel((void *)add, 1, 32, each);
    cudaLaunchConfig_t config = {2, 32};
    cudaLaunchKernelEx(&config, add, values, 7);
}

static void awaiting_the_host(int *values) {
    int *flag = nullptr;
    cudaMallocHost(&flag, sizeof *flag);
    *flag = 0;
    await<<<1, 1>>>(flag, values);
    *flag = 9;
}

int main(int, char **words) {
    auto is = [&](const char *habit) { return strcmp(words[1], habit) == 0; };
    int *values = zeros(is("large") ? 1 << 20 : 64);
    add<<<1, 32>>>(values, 1);
    if (is("threads"))
        from_threads(values);
    if (is("calls"))
        by_every_call(values);
    if (is("awaits"))
        awaiting_the_host(values);
    for (int i = 0; is("varied") && i < 5000; i++)
        add<<<1, 32>>>(values, i);
    if (is("faults"))
        add<<<1, 64>>>(nullptr, 1);
    int first = 0;
    cudaError_t status = cudaDeviceSynchronize();
    cudaMemcpy(&first, values, sizeof first, cudaMemcpyDeviceToHost);
    printf("%d %s\n", first, cudaGetErrorName(status));
    fflush(stdout);
    if (is("killed"))
        raise(SIGKILL);
    return is("faults") ? 42 : 0;
}
