#include <stddef.h>

void transpose_ref(float *out, const float *in, int rows, int columns) {
    for (size_t row = 0; row < (size_t)rows; row++)
        for (size_t column = 0; column < (size_t)columns; column++)
            out[column * (size_t)rows + row] = in[row * (size_t)columns + column];
}
