// Usage: rivals copy N | reduce N | gemm M N K
// Times the library that a kernel is compared with, exactly as Gridsmith times its own launches.
#include <cub/device/device_reduce.cuh>
#include <cublas_v2.h>
#include <functional>
#include <string>
#include <vector>

extern "C" double time_work(int (*run)(void *, void *), void *context, const char *timer_path);

static float *random_floats(size_t count) {
    std::vector<float> values(count);
    unsigned state = 1;
    for (float &value : values)
        value = (float)((state = state * 1664525 + 1013904223) >> 8) * 0x1p-24f;
    float *buffer = nullptr;
    cudaMalloc(&buffer, count * sizeof *buffer);
    cudaMemcpy(buffer, values.data(), count * sizeof *buffer, cudaMemcpyHostToDevice);
    return buffer;
}

static std::function<int()> work_for(const std::string &name, char **sizes) {
    const size_t count = std::stoull(sizes[0]);
    if (name == "gemm") {
        const int m = (int)count, n = std::stoi(sizes[1]), k = std::stoi(sizes[2]);
        float *a = random_floats((size_t)m * k), *b = random_floats((size_t)k * n),
              *c = random_floats((size_t)m * n);
        cublasHandle_t handle;
        cublasCreate(&handle); // whose default arithmetic is plain fp32, not TF32
        return [=] {
            const float one = 1, zero = 0;
            return (int)cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, n, m, k, &one, b, n, a, k,
                                    &zero, c, n);
        };
    }
    float *from = random_floats(count), *to = random_floats(count);
    if (name == "copy")
        return [=] {
            return (int)cudaMemcpyAsync(to, from, count * sizeof *to, cudaMemcpyDeviceToDevice);
        };
    return [=] {
        size_t bytes = (count - 64) * sizeof *to;
        return (int)cub::DeviceReduce::Sum(to + 64, bytes, from, to, (int)count);
    };
}

int main(int, char **words) {
    std::function<int()> work = work_for(words[1], words + 2);
    const double ms =
        time_work([](void *context, void *) { return (*(std::function<int()> *)context)(); }, &work,
                  "timer.cubin");
    printf("%g\n", ms);
    return ms <= 0;
}
