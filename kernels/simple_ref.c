#include <stddef.h>
#include <stdint.h>

void simple_ref(uint32_t *a, const uint32_t *b, int n, int repeats) {
    for (size_t row = 0; row < (size_t)n; row++)
        for (int round = 0; round < repeats; round++)
            for (size_t i = row * (size_t)n; i < (row + 1) * (size_t)n; i++)
                a[i] = (a[i] ^ (a[i] / 128)) * 31 + b[i];
}
