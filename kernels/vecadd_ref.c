#include <stddef.h>

void vecadd_ref(float *c, const float *a, const float *b, size_t n) {
    for (size_t i = 0; i < n; i++)
        c[i] = a[i] + b[i];
}
