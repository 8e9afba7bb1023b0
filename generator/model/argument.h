/* An argument of a job: what the kernel is given, and what it holds while tuning. */
#pragma once

#include "model/expression.h"
#include "runtime/fill.h"
#include "runtime/kinds.h"

/* The columns of runtime/element.h's table that only the generator needs. */
typedef struct {
    const char *symbol; /* such as "GS_F32" */
    const char *c_type; /* NULL where C has none */
    gs_tolerance tolerance;
} ElementType;

extern const ElementType element_types[GS_TYPE_COUNT];

typedef struct {
    gs_fill_kind kind;
    Expression low; /* bits, as in gs_fill */
    Expression high;
    int64_t seed;
    Digest digest;    /* of data */
    const char *file; /* that holds it; NULL for a Lua table, which the cache holds */
} Fill;

typedef struct Member Member;

typedef struct {
    const char *name;
    const char *c_name; /* the same, where C allows */
    gs_kind kind;
    gs_type type;
    Expression count; /* of elements; a struct's are bytes */
    int64_t align;    /* of a buffer */
    Fill fill;        /* a scalar's value is its fill */
    gs_tolerance tolerance;
    LIST(Member) members; /* of a struct */
    bool in_step;         /* one step lists it, and the job does not */
} Argument;

struct Member {
    Argument argument;
    int64_t offset;
};

typedef LIST(Argument) Arguments;

extern const Schema as_element_type, as_fill, as_argument;

/* These need plain numbers. */
gs_fill fill_rule(const Fill *fill);
size_t argument_bytes(const Argument *argument);
/* The bytes of one that is passed by value. */
void *argument_value(const Argument *argument, Arena *arena);
/* Its type in C. One that C lacks is a float as a scalar, and bits as a member. */
const char *argument_c_type(const Argument *argument, bool is_member);

static inline bool argument_is(const Argument *argument, unsigned traits) {
    return gs_kind_is(argument->kind, traits);
}
