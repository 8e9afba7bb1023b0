#include <stddef.h>

void sum_ref(float *total, const float *values, size_t room_bytes, unsigned n) {
    double sum = 0;
    (void)room_bytes;
    while (n--)
        sum += values[n];
    *total = (float)sum;
}
