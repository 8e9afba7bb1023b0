#include <stddef.h>
#include <string.h>

void matmul_ref(float *restrict c, const float *restrict a, const float *restrict b, int m, int n,
                int k) {
    const size_t columns = (size_t)n;
    memset(c, 0, (size_t)m * columns * sizeof *c);
    for (size_t row = 0; row < (size_t)m; row++)
        for (size_t i = 0; i < (size_t)k; i++)
            for (size_t column = 0; column < columns; column++)
                c[row * columns + column] += a[row * (size_t)k + i] * b[i * columns + column];
}
