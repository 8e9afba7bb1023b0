// Prints the microseconds that one launch costs the host, at the median of many batches. With an
// argument, every launch has another value for its scalar.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void nothing(float *y, const float *x, int n) {
    if (n < 0)
        *y = *x;
}

int main(int count, char **) {
    enum { BATCHES = 401, LAUNCHES = 250 };
    std::vector<double> times;
    float *y = nullptr;
    cudaMalloc(&y, 1024);
    for (int batch = 0, n = 0; batch < BATCHES; batch++) {
        auto start = std::chrono::steady_clock::now();
        for (int i = 0; i<LAUNCHES; i++, n += count> 1)
            nothing<<<1, 32>>>(y, y + 128, n);
        std::chrono::duration<double, std::micro> taken = std::chrono::steady_clock::now() - start;
        times.push_back(taken.count() / LAUNCHES);
        cudaDeviceSynchronize();
    }
    std::sort(times.begin(), times.end());
    printf("%.2f\n", times[BATCHES / 2]);
    return cudaGetLastError() != cudaSuccess;
}
