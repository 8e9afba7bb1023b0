#include <stddef.h>
#include <string.h>

enum { FILTER = 15 };

void convolution_ref(float *restrict out, const float *restrict in, const float *restrict filter,
                     int width, int height) {
    const size_t columns = (size_t)width;
    memset(out, 0, columns * (size_t)height * sizeof *out);
    for (size_t y = 0; y < (size_t)height; y++)
        for (size_t tap = 0; tap < (size_t)FILTER * FILTER; tap++)
            for (size_t x = 0; x < columns; x++)
                out[y * columns + x] +=
                    filter[tap] *
                    in[(y + tap / FILTER) * (columns + FILTER - 1) + x + tap % FILTER];
}
