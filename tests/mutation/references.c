/* What each kernel should give, in doubles. */
#include <math.h>
#include <stdint.h>

void map(float *y, const float *x, float alpha, float beta, int n) {
    for (int i = 0; i < n; i++)
        y[i] = (float)(fmax((double)alpha * x[i] + beta, 0) - fabsf(x[i]) / 4.0);
}

void reduction(float *most, float *total, const float *x, int rows, int columns) {
    for (int row = 0; row < rows; row++, x += columns) {
        double sum = 0;
        most[row] = -INFINITY;
        for (int j = 0; j < columns; j++) {
            sum += x[j];
            most[row] = x[j] > most[row] ? x[j] : most[row];
        }
        total[row] = (float)sum;
    }
}

void scan(int *y, const int8_t *x, int rows, int columns) {
    for (long i = 0; i < (long)rows * columns; i++)
        y[i] = (i % columns ? y[i - 1] : 0) + x[i];
}

void stencil(float *y, const float *x, float alpha, int n) {
    for (int i = 0; i < n; i++)
        y[i] =
            (float)(x[i] + alpha * ((i ? x[i - 1] : 0) - 2.0 * x[i] + (i + 1 < n ? x[i + 1] : 0)));
}

void gemm(float *c, const float *a, const float *b, float alpha, float beta, int m, int n, int k) {
    for (long i = 0; i < (long)m * n; i++) {
        double sum = 0;
        for (long t = 0; t < k; t++)
            sum += (double)a[i / n * k + t] * b[t * n + i % n];
        c[i] = (float)(alpha * sum + (double)beta * c[i]);
    }
}

void softmax(float *y, const float *x, float scale, int rows, int columns) {
    for (int row = 0; row < rows; row++, x += columns, y += columns) {
        double high = -INFINITY;
        double sum = 0;
        for (int j = 0; j < columns; j++)
            high = x[j] > high ? x[j] : high;
        for (int j = 0; j < columns; j++)
            sum += exp(scale * (x[j] - high));
        for (int j = 0; j < columns; j++)
            y[j] = (float)(exp(scale * (x[j] - high)) / sum);
    }
}

void normalisation(float *y, const float *x, const float *weight, const float *bias, float epsilon,
                   int rows, int columns) {
    for (int row = 0; row < rows; row++, x += columns, y += columns) {
        double squares = 0;
        for (int j = 0; j < columns; j++)
            squares += (double)x[j] * x[j];
        for (int j = 0; j < columns; j++)
            y[j] = (float)((double)weight[j] * x[j] / sqrt(squares / columns + epsilon) + bias[j]);
    }
}

void histogram(int *counts, const uint8_t *x, int n) {
    for (int i = 0; i < n; i++)
        counts[x[i]]++;
}

void gather(float *y, const float *x, const int *at, float scale, uint8_t negate, int n) {
    for (int i = 0; i < n; i++)
        y[i] = (negate ? -scale : scale) * (at[i] < 0 ? 0 : x[at[i]]);
}

void transpose(float *y, const float *x, int rows, int columns) {
    for (long i = 0; i < (long)rows * columns; i++)
        y[i % columns * rows + i / columns] = x[i];
}

void argmax(int *y, const float *x, int rows, int columns) {
    for (int row = 0; row < rows; row++, x += columns) {
        y[row] = 0;
        for (int j = 1; j < columns; j++)
            y[row] = x[j] > x[y[row]] ? j : y[row];
    }
}
