/* A number, a truth value or a string, as a script or a file gives one. */
#pragma once

#include "base/text.h"

typedef enum { VALUE_NONE, VALUE_FLAG, VALUE_INTEGER, VALUE_REAL, VALUE_TEXT } ValueKind;

typedef struct {
    ValueKind kind;
    union {
        bool flag;
        int64_t integer;
        double real;
        const char *text; /* borrowed */
    };
} Value;

typedef LIST(Value) Values;

#define FLAG_VALUE(of) ((Value){VALUE_FLAG, .flag = (of)})
#define INTEGER_VALUE(of) ((Value){VALUE_INTEGER, .integer = (int64_t)(of)})
#define REAL_VALUE(of) ((Value){VALUE_REAL, .real = (of)})
#define TEXT_VALUE(of) ((Value){VALUE_TEXT, .text = (of)})

static inline bool value_is_number(Value value) {
    return value.kind == VALUE_INTEGER || value.kind == VALUE_REAL;
}

/* 0 for what is no number. */
static inline double value_number(Value value) {
    return value.kind == VALUE_INTEGER ? (double)value.integer
           : value.kind == VALUE_REAL  ? value.real
                                       : 0;
}

/* 1 and 1.0 differ, as they do to the compiler. */
static inline bool value_equal(Value left, Value right) {
    return left.kind == right.kind && (left.kind == VALUE_TEXT   ? text_equal(left.text, right.text)
                                       : left.kind == VALUE_REAL ? left.real == right.real
                                       : left.kind == VALUE_FLAG ? left.flag == right.flag
                                                                 : left.integer == right.integer);
}
