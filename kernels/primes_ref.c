#include <stddef.h>

/* The sieve of Eratosthenes, which shares no logic with the kernel. */
void primes_ref(unsigned char *is_prime, int n) {
    const size_t last = (size_t)n;
    for (size_t number = 0; number <= last; number++)
        is_prime[number] = number >= 2;
    for (size_t prime = 2; prime * prime <= last; prime++)
        for (size_t multiple = prime * prime; is_prime[prime] && multiple <= last;
             multiple += prime)
            is_prime[multiple] = 0;
}
