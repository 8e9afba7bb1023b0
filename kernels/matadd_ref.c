#include <stddef.h>

void matadd_ref(float *c, const float *a, const float *b, int n) {
    for (size_t i = 0; i < (size_t)n * (size_t)n; i++)
        c[i] = a[i] + b[i];
}
