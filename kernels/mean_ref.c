#include <stddef.h>

void mean_ref(float *mean, const float *values, size_t count) {
    double sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += values[i];
    *mean = (float)(sum / (double)count);
}
