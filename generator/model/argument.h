/* An argument of a job: what the kernel is given, and what it holds while tuning. */
#pragma once

#include "model/expression.h"
#include "runtime/fill.h"
#include "runtime/kinds.h"
#include "runtime/layout.h"
#include "runtime/tally.h"

/* The columns of runtime/element.h's table that only the generator needs. */
typedef struct {
    const char *symbol; /* such as "GS_F32" */
    const char *c_type; /* NULL where C has none */
    gs_rule rule;
} ElementType;

extern const ElementType element_types[GS_TYPE_COUNT];

typedef struct {
    gs_fill_kind kind;
    Expression low; /* bits, as in gs_fill */
    Expression high;
    int64_t seed;
    Digest digest;    /* of data */
    const char *file; /* that holds it; NULL for a Lua table, which the cache holds */
    /* A program's data stands in for it, where the reference has some. None of that is shipped. */
    bool is_captured;
} Fill;

/* One of the user's functions, in C or in Python. */
typedef struct {
    const char *source;
    const char *name;
    Strings include;
    Strings flags;
    Strings libs;
    Pairs parameters; /* that it depends on */
    bool device;      /* it is given device pointers, and then a stream */
    bool python;
} Function;

/* What the script says about checking an argument. None of it changes what a variant does. */
typedef struct {
    bool any_data;    /* a buffer has no stated fill, so any values may be tried */
    bool uniform;     /* an output's right values may all be the same */
    bool reinterpret; /* its type may differ from the kernel's */
    bool fixed;       /* a scalar has only its one value, and the artefact refuses others */
    Strings in_place; /* the inputs whose very memory an output may be */
    Expressions also; /* a scalar's other values, as bits */
} Checking;

typedef struct {
    Expression extent;
    Expression stride; /* in elements */
} Dimension;

/* Outermost first. It is empty for a buffer that has only a count. */
typedef LIST(Dimension) Shape;

typedef struct Member Member;

typedef struct {
    const char *name;
    const char *c_name; /* the same, where C allows */
    gs_kind kind;
    gs_type type;
    Expression count; /* of elements; a struct's are bytes */
    Shape shape;
    Positions
        strided; /* the axes whose strides the caller chooses; the count then spans the gaps */
    bool optional;
    bool absent; /* in a check, where it has no elements and its pointer is null */
    bool zeroed;
    int64_t align; /* of a buffer */
    Fill fill;     /* a scalar's value is its fill */
    gs_rule rule;
    const Function *judge; /* for GS_BY_FUNCTION */
    Positions parts;       /* the arguments that a composed one is made from */
    Expressions numbers;   /* that its file in runtime/kinds makes it by */
    bool is_part;          /* of a composed one, so a kernel does not get it by itself */
    LIST(Member) members;  /* of a struct of scalars */
    bool in_step;          /* one step lists it, and the job does not */
    Checking checking;
} Argument;

struct Member {
    Argument argument;
    int64_t offset;
};

typedef LIST(Argument) Arguments;

extern const Schema as_element_type, as_fill, as_function, as_checking, as_shape, as_argument;

/* These need plain numbers. */
gs_fill fill_rule(const Fill *fill);
gs_layout argument_layout(const Argument *argument);
size_t argument_bytes(const Argument *argument);
/* Its elements, with two parts to each complex one. */
size_t argument_parts(const Argument *argument);
/* The bytes of one that is passed by value. */
void *argument_value(const Argument *argument, Arena *arena);
/* The same as a C function takes it, which for a narrow real is as a float. */
void *argument_c_value(const Argument *argument, Arena *arena);
/* Its type in C. One that C lacks is a float as a scalar, and bits as a member. */
const char *argument_c_type(const Argument *argument, bool is_member);

static inline bool argument_is(const Argument *argument, unsigned traits) {
    return gs_kind_is(argument->kind, traits);
}

/* Whether it is a buffer whose count may depend on the configuration. */
static inline bool argument_is_elastic(const Argument *argument) {
    return argument->kind == GS_SCRATCH ||
           (argument->kind == GS_OUTPUT && argument->rule.comparison == GS_BY_TOTAL);
}

/* Whether each call sets it before the first step. */
static inline bool argument_is_filled(const Argument *argument) {
    return argument->zeroed || (argument->kind == GS_SCRATCH && argument->fill.kind);
}

/* Whether C knows it as a float, though it is narrower. */
static inline bool argument_is_narrow(const Argument *argument) {
    return !element_types[argument->type].c_type && argument_is(argument, GS_BY_VALUE);
}
