#include "emit/python_call.h"

const char *python_name(Arena *arena, const char *name) {
    static const char taken[] =
        "False None True and as assert async await break class continue def del elif else except "
        "finally for from global if import in is lambda nonlocal not or pass raise return try "
        "while with yield stream self describe";
    return strings_find(text_split(arena, taken, " "), name) >= 0 || name[0] == '_'
               ? arena_format(arena, "%s_", name)
               : name;
}

static void add_value(CallValues *values, CallValue value, Arena *arena) {
    value.name = python_name(arena, value.own_name);
    for (size_t i = 0; i < values->count; i++)
        if (text_equal(values->items[i].name, value.name)) {
            value.name = arena_format(arena, "%s_", value.name);
            i = SIZE_MAX;
        }
    *LIST_ADD(arena, values) = value;
}

static Expressions extents_of(const Shipment *shipment, const Argument *argument, size_t position) {
    Expressions extents = shipment->shapes.items[position];
    EACH(extent, extents)
        if (expression_reads_gpu(extent))
            return (Expressions){0};
    return argument_is(argument, GS_IN_MEMORY) && !argument_is_elastic(argument) ? extents
                                                                                 : (Expressions){0};
}

CallValues call_values(const Shipment *shipment, Arena *arena) {
    const Job *job = shipment->job;
    Parameters axes = job->group ? job->group->axes : (Parameters){0};
    Arguments arguments = shipment_arguments(shipment);
    CallValues values = {0};
    size_t bytes = 0;
    EACH(axis, axes)
        add_value(&values, (CallValue){.own_name = axis->name, axis}, arena);
    EACH(name, job->size_names)
        add_value(&values,
                  (CallValue){.own_name = *name, .position = POSITION(name, job->size_names)},
                  arena);
    EACH(argument, arguments) {
        size_t position = POSITION(argument, arguments);
        if (!argument_is(argument, GS_PASSED))
            continue;
        EACH(member, argument->members)
            add_value(&values,
                      (CallValue){.own_name = arena_format(arena, "%s_%s", argument->name,
                                                           member->argument.name),
                                  .argument = &member->argument,
                                  position,
                                  bytes + (size_t)member->offset},
                      arena);
        if (!argument->members.count)
            add_value(&values,
                      (CallValue){.own_name = argument->name,
                                  .argument = argument,
                                  position,
                                  bytes,
                                  extents_of(shipment, argument, position)},
                      arena);
        bytes += (argument->members.count ? argument_bytes(argument) + 15 : 16) / 16 * 16;
    }
    return values;
}

/* A digit in a pattern stands for that operand. */
const char *python_expression(Arena *arena, CallValues values, const Expression *expression) {
    static const char *const patterns[] = {
        [OP_ADD] = "1 + 2",      [OP_SUBTRACT] = "1 - 2", [OP_MULTIPLY] = "1 * 2",
        [OP_DIVIDE] = "1 // 2",  [OP_MODULO] = "1 % 2",   [OP_CEIL_DIV] = "-(-1 // 2)",
        [OP_MIN] = "_min(1, 2)", [OP_MAX] = "_max(1, 2)", [OP_SELECT] = "2 if 1 else 3",
        [OP_AT_MOST] = "1 <= 2", [OP_EQUAL] = "1 == 2",   [OP_DIVIDES] = "1 and not 2 % 1",
        [OP_ALL] = "1 and 2"};
    SCOPED_BUFFER(text);
    const Expression *operands = expression->operands.items;
    EACH(value, values)
        if (expression->op == OP_SIZE && !value->axis && !value->argument &&
            value->position == (size_t)operands->number)
            return value->name;
    if (!operands || expression->op >= COUNT_OF(patterns) || !patterns[expression->op])
        return arena_format(arena, "%ld", expression->number);
    for (const char *at = patterns[expression->op]; *at; at++) {
        const Expression *operand = strchr("123", *at) ? &operands[*at - '1'] : NULL;
        if (operand)
            buffer_format(&text, operand->operands.count > 1 ? "(%s)" : "%s",
                          python_expression(arena, values, operand));
        else
            buffer_add(&text, at, 1);
    }
    return buffer_finish(&text, arena);
}
