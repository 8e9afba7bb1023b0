/* How a wheel's extension module describes its jobs. It keeps to CPython's stable ABI.
 *
 * A function here that gives false or NULL has raised an exception. */
#pragma once

#define Py_LIMITED_API 0x030A0000
#include <Python.h>

#define GS_PRIVATE
#include "../library/library.h"

#include <string.h>

/* A caller's array, or one scalar. */
typedef struct {
    const char *name; /* NULL after the last */
    gs_kind kind;
    gs_type type;
    int position;  /* of its argument, which the fields of a struct share */
    size_t offset; /* among the bytes of a call's values */
} gs_parameter;

typedef struct {
    const gs_library *library;
    const gs_parameter *parameters;
} gs_binding;

enum { GS_ON_CPU = -1, GS_ELSEWHERE = -2 };

typedef struct {
    gs_address address;
    int64_t count;
    long device; /* a GPU's number, or one of the above */
    PyObject *object;
    PyObject *capsule; /* that keeps it alive; NULL for a PyTorch tensor */
} gs_array;

/* What frameworks.py lends. */
static struct {
    PyObject *stream_for, *borrow, *scratch, *has_rows, *truth;
    /* These are NULL until PyTorch is imported. */
    PyObject *tensor, *tensor_types, *tensor_stream, *is_grad_enabled, *increment_version;
} gs_lent;
