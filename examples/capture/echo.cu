// A program that nobody prepared for tuning. It finds the delay of an echo in a noisy signal, by
// correlating each frame with the pulse that was sent. docs/capture.md takes it round the whole
// trip; with -DTUNED it calls the library that Gridsmith made from it.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#ifdef TUNED
#include "correlate.h"
#endif

__global__ void correlate(float *match, const float *signal, const float *pulse, int n, int width) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i >= n)
        return;
    match[i] = 0;
    for (int k = 0; k < width; k++)
        match[i] += pulse[k] * signal[i + k];
}

static float *on_device(const std::vector<float> &values) {
    float *copy = nullptr;
    if (cudaMalloc(&copy, values.size() * sizeof(float)) != cudaSuccess) {
        fputs("echo: there is no GPU, or too little memory on it\n", stderr);
        exit(1);
    }
    cudaMemcpy(copy, values.data(), values.size() * sizeof(float), cudaMemcpyHostToDevice);
    return copy;
}

int main(int count, char **words) {
    const int n = count > 1 ? atoi(words[1]) : 1 << 22;
    const int width = 96;
    const int frames = 1000;
    std::mt19937 random(1);
    std::uniform_real_distribution<float> noise(-0.5f, 0.5f);
    std::vector<float> sent(width), heard(n + width), result(n);
    for (float &value : heard)
        value = noise(random);
    for (int k = 0; k < width; k++)
        heard[n / 3 + k] += sent[k] = noise(random) < 0 ? -1.0f : 1.0f;
    float *match = on_device(result), *signal = on_device(heard), *pulse = on_device(sent);

    auto start = std::chrono::steady_clock::now();
    for (int frame = 0; frame < frames; frame++) {
#ifdef TUNED
        if (correlate_launch(nullptr, n, width, match, signal, pulse) != CORRELATE_OK)
#endif
            correlate<<<(n + 255) / 256, 256>>>(match, signal, pulse, n, width);
    }
    cudaDeviceSynchronize();
    std::chrono::duration<double, std::milli> taken = std::chrono::steady_clock::now() - start;

    cudaMemcpy(result.data(), match, n * sizeof(float), cudaMemcpyDeviceToHost);
    auto best = std::max_element(result.begin(), result.end());
    printf("the echo is at %td, with a match of %.2f\n", best - result.begin(), *best);
    fprintf(stderr, "%d frames took %.1f ms\n", frames, taken.count());
    return cudaGetLastError() != cudaSuccess;
}
