"""The references of rows.cu."""

import numpy


def rmsnorm(x, weight, epsilon, columns):
    x = x.reshape(-1, columns).astype("float32", copy=False)
    x *= (numpy.einsum("ij,ij->i", x, x)[:, None] / columns + epsilon) ** -0.5
    x *= weight
    return x


def softmax(x, columns):
    x = x.reshape(-1, columns).astype("float32", copy=False)
    x -= x.max(axis=1, keepdims=True)
    numpy.exp(x, out=x)
    x /= x.sum(axis=1, keepdims=True)
    return x
