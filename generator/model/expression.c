#include "model/expression.h"

#include "model/argument.h"

#define NAME(op, name, pattern) name,
#define PATTERN(op, name, pattern) pattern,
static const char *const names[] = {OPERATORS(NAME) NULL};
static const char *const patterns[] = {OPERATORS(PATTERN)};

static void print(Buffer *out, const Expression *expression) {
    const Expression *operand = expression->operands.items;
    if (expression->op == OP_TRUTH)
        buffer_put(out, expression->number ? "true" : "false");
    else if (expression->op == OP_NUMBER)
        buffer_format(out, expression->number == INT64_MIN ? "INT64_MIN" : "%ld",
                      expression->number);
    for (const char *at = patterns[expression->op]; *at; at++) {
        if (*at == '$')
            print(out, operand++);
        else if (*at == '@')
            buffer_put(out, element_types[expression->number].symbol);
        else
            buffer_add(out, at, 1);
    }
}

const char *expression_text(Arena *arena, const Expression *expression) {
    Buffer text = {0};
    print(&text, expression);
    return buffer_finish(&text, arena);
}

Expression expression_of(Operator op, Expressions operands, Arena *arena) {
    return (Expression){
        0,
        op,
        {arena_copy(arena, operands.items, operands.count * sizeof(Expression)), operands.count}};
}

bool expression_reads_gpu(const Expression *expression) {
    EACH(operand, expression->operands)
        if (expression_reads_gpu(operand))
            return true;
    return text_starts_with(patterns[expression->op], "gpu->");
}

static Typed write_expression(const void *data, Arena *arena) {
    const Expression *expression = data;
    if (expression->op == OP_NUMBER)
        return TYPED(as_integer, &expression->number);
    const char *text = expression_text(arena, expression);
    return TYPED(as_text, arena_copy(arena, &text, sizeof text));
}

const Schema as_expression = {
    FORM_RECORD, sizeof(Expression),
    FIELDS(FIELD(Expression, number, &as_integer, OPTIONAL),
           FIELD(Expression, op, &(const Schema)CHOICE(names)),
           FIELD(Expression, operands, LIST_OF(&as_expression), OPTIONAL)),
    .stand_in = write_expression, .shorthand = true};
