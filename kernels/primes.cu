// Marks the primes from 0 to n by trial division, so the work for each number is very uneven.
// Any launch shape is right.
#include "flat_index.cuh"

__device__ bool is_odd_prime(unsigned number) {
    for (unsigned divisor = 3; divisor * divisor <= number; divisor += 2)
        if (number % divisor == 0)
            return false;
    return number > 1;
}

// A thread takes an even number and the odd one after it, so that no lane is given only evens.
extern "C" __global__ void __launch_bounds__(threads) primes(unsigned char *is_prime, int n) {
    for (size_t even = 2 * flat_index(); even <= (size_t)n; even += 2 * flat_count()) {
        is_prime[even] = even == 2;
        if (even < (size_t)n)
            is_prime[even + 1] = is_odd_prime((unsigned)even + 1);
    }
}
