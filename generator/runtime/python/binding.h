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
    bool optional;
    bool is_shaped;   /* so the package has checked its extents */
    unsigned strided; /* a bit for each axis whose stride the library takes */
} gs_parameter;

typedef struct {
    const gs_library *library;
    const gs_parameter *parameters;
    bool has_backward;
} gs_binding;

static inline bool gs_is_free(const gs_parameter *parameter, int axis) {
    return (unsigned)axis < GS_MAX_RANK && parameter->strided >> axis & 1;
}

static inline bool gs_starts_argument(const gs_binding *job, const gs_parameter *parameter) {
    return parameter == job->parameters || parameter[-1].position != parameter->position;
}

static const gs_binding *gs_jobs;
static bool gs_runs_on_cpu;

/* The library gives a thread that has no context device 0's. A framework would take that for the
 * user's choice, so it is undone. */
static inline gs_visit gs_note_context(const gs_library *library) {
    gs_visit visit = {0};
    visit.is_away = gs_open_api(library) == 0 && gs_api.context_get(&visit.home) == 0;
    return visit;
}

enum { GS_ON_CPU = -1, GS_ELSEWHERE = -2 };

typedef struct {
    gs_address address;
    int64_t count;
    long device;      /* a GPU's number, or one of the above */
    PyObject *object; /* NULL if it is absent */
    int64_t *strides; /* where those that the library takes go */
    bool is_fresh;    /* the package has just allocated it */
    bool wants_gradient;
    PyObject *capsule; /* that keeps it alive; NULL for a PyTorch tensor */
} gs_array;

/* What _frameworks.py lends. */
static struct {
    PyObject *stream_for, *borrow, *scratch, *has_rows, *truth;
    /* These are NULL until PyTorch is imported. */
    PyObject *tensor, *tensor_types, *tensor_stream, *is_grad_enabled, *increment_version;
} gs_lent;
