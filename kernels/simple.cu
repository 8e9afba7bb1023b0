// Stirs each element of a with its partner in b, so many times over. Any launch shape is right.
#include "flat_index.cuh"

extern "C" __global__ void __launch_bounds__(threads)
    simple(unsigned *__restrict__ a, const unsigned *__restrict__ b, int n, int repeats) {
    for (size_t i = flat_index(); i < (size_t)n * n; i += flat_count()) {
        unsigned value = a[i];
        const unsigned partner = b[i];
        for (int round = 0; round < repeats; round++)
            value = (value ^ value >> 7) * 31 + partner;
        a[i] = value;
    }
}
