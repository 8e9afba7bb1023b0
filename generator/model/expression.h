/* A number of a plan. In a plain plan it is a constant. In a recorded one it is a tree over the
 * size and the GPU, which the artefact evaluates; runtime/arithmetic.h has the operations. */
#pragma once

#include "base/codec.h"

/* The name that script/lua/symbolic.lua uses, and the C, with a $ for each operand. */
#define OPERATORS(X)                                                                               \
    X(NUMBER, "number", "")                                                                        \
    X(TRUTH, "truth", "")                                                                          \
    X(SIZE, "size", "size[$]")                                                                     \
    X(SM_COUNT, "sm_count", "gpu->sm_count")                                                       \
    X(MAX_THREADS, "max_threads_per_block", "gpu->max_threads_per_block")                          \
    X(MAX_SHARED, "max_shared_per_block", "gpu->max_shared_per_block")                             \
    X(L2_BYTES, "l2_bytes", "gpu->l2_bytes")                                                       \
    X(ADD, "+", "gs_add(math, $, $)")                                                              \
    X(SUBTRACT, "-", "gs_sub(math, $, $)")                                                         \
    X(MULTIPLY, "*", "gs_mul(math, $, $)")                                                         \
    X(DIVIDE, "//", "gs_floor_div(math, $, $)")                                                    \
    X(MODULO, "%", "gs_mod(math, $, $)")                                                           \
    X(CEIL_DIV, "gs.ceil_div", "gs_ceil_div(math, $, $)")                                          \
    X(MIN, "gs.min", "gs_min($, $)")                                                               \
    X(MAX, "gs.max", "gs_max($, $)")                                                               \
    X(SELECT, "gs.select", "($ ? $ : $)")                                                          \
    X(AT_MOST, "gs.at_most", "($ <= $)")                                                           \
    X(EQUAL, "gs.equal", "($ == $)")                                                               \
    X(DIVIDES, "gs.divides", "gs_is_factor($, $)")                                                 \
    X(ALL, "gs.all", "($ && $)")                                                                   \
    X(CONVERT, "convert", "gs_convert(math, @, $)")                                                \
    X(IS, "is", "$ == $")                                                                          \
    X(AND, "and", "$ && $")                                                                        \
    X(OR, "or", "($) || ($)")

#define OPERATOR_NAME(name, ...) OP_##name,
typedef enum { OPERATORS(OPERATOR_NAME) } Operator;

typedef struct Expression {
    int64_t number; /* a constant; for OP_CONVERT, the element type */
    Operator op;
    LIST(struct Expression) operands;
} Expression;

typedef LIST(Expression) Expressions;

/* A constant is written as a number, and anything else as its C. */
extern const Schema as_expression;

const char *expression_text(Arena *arena, const Expression *expression);

/* An operation on up to three operands, which it copies. */
Expression expression_of(Operator op, Expressions operands, Arena *arena);
#define EXPRESSION(arena, op, ...)                                                                 \
    expression_of(                                                                                 \
        op, (Expressions){(Expression[]){__VA_ARGS__}, COUNT_OF(((Expression[]){__VA_ARGS__}))},   \
        arena)
bool expression_reads_gpu(const Expression *expression);

static inline bool expression_is(const Expression *expression, int64_t number) {
    return expression->op == OP_NUMBER && expression->number == number;
}
