/* A job's call in Python: its axes, its sizes and its parameters, as templates/python/package has
 * them. */
#pragma once

#include "emit/views.h"

/* One value of a call. The fields of a struct are values of their own, so that each has a type that
 * an operator can name. */
typedef struct {
    const char *name;      /* in Python */
    const char *own_name;  /* in the script */
    const Parameter *axis; /* each of these two is NULL unless it is one */
    const Argument *argument;
    size_t position;     /* of its argument, or among the sizes */
    size_t offset;       /* among the bytes that the extension module holds for a call */
    Expressions extents; /* of an array; none if they depend on the variant or the GPU */
} CallValue;

typedef LIST(CallValue) CallValues;

CallValues call_values(const Shipment *shipment, Arena *arena);

/* With an underscore if Python reserves it. */
const char *python_name(Arena *arena, const char *name);
/* An extent in Python, over the names of the sizes. */
const char *python_expression(Arena *arena, CallValues values, const Expression *expression);

/* For each value of the backward job, where it comes from, as a Python tuple; "None" if there is no
 * such job. NULL on failure. */
const char *python_backward(const Bundle *bundle, const Shipment *shipment, Arena *arena,
                            Error *error);

static inline bool call_value_is_array(const CallValue *value) {
    return value->argument && argument_is(value->argument, GS_IN_MEMORY);
}

static inline bool call_value_is_output(const CallValue *value) {
    return value->argument && value->argument->kind == GS_OUTPUT;
}
