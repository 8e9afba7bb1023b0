#include "search/axes.h"

#include <stdlib.h>
#include <string.h>

enum { MOST_PAIRED_VALUES = 4096 };

bool value_is_ragged(Value value) {
    int64_t integer = value.kind == VALUE_INTEGER ? value.integer : 0;
    return integer > 16 && (integer & (integer - 1)) != 0;
}

/* What is no number keeps the script's order. */
static int by_number(const void *left, const void *right, void *values) {
    double a = value_number(((const Value *)values)[*(const size_t *)left]);
    double b = value_number(((const Value *)values)[*(const size_t *)right]);
    return a != b ? (a > b) - (a < b) : (*(const size_t *)left > *(const size_t *)right) * 2 - 1;
}

static Traits *traits_of(Values values, Arena *arena) {
    SCOPED_ARENA(scratch);
    Traits *traits = arena_new(arena, values.count, sizeof *traits);
    size_t *order = arena_new(&scratch, values.count, sizeof *order);
    float rank = 0;
    for (size_t i = 0; i < values.count; i++)
        order[i] = i;
    qsort_r(order, values.count, sizeof *order, by_number, values.items);
    for (size_t i = 0; i < values.count; i++) {
        Value value = values.items[order[i]];
        rank += (float)(i && !value_equal(value, values.items[order[i - 1]]));
        bool off = rank == 0 && values.count > 2 && value_number(value) <= 1;
        traits[order[i]] = (Traits){rank, value_is_ragged(value), off};
    }
    for (size_t i = 0; i < values.count; i++)
        traits[i].position /= rank;
    return traits;
}

static bool is_extent(const Parameter *parameter) {
    EACH(value, parameter->values)
        if (value->kind != VALUE_INTEGER || value->integer < 1 || value->integer > INT32_MAX)
            return false;
    return parameter->values.count > 2;
}

/* Whether the names differ only in their first or last letter, or end in the same lone letter. */
static bool are_related(const char *left, const char *right) {
    size_t length = strlen(left);
    size_t other = strlen(right);
    if (length <= 2 || other <= 2)
        return false;
    return (length == other && strncmp(left, right, length - 1) == 0) ||
           strcmp(left + 1, right + 1) == 0 ||
           (left[length - 2] == '_' && strcasecmp(left + length - 2, right + other - 2) == 0);
}

static Axis product_of(const Parameters *parameters, size_t first, size_t second, Arena *arena) {
    SCOPED_ARENA(scratch);
    Values values = {0};
    EACH(left, parameters->items[first].values)
        EACH(right, parameters->items[second].values)
            *LIST_ADD(&scratch, &values) = INTEGER_VALUE(left->integer * right->integer);
    return (Axis){first, second, parameters->items[second].values.count, values.count,
                  traits_of(values, arena)};
}

Axes axes_of(const Parameters *parameters, Arena *arena) {
    Axes axes = {0};
    EACH(parameter, *parameters)
        if (parameter->values.count > 1)
            *LIST_ADD(arena, &axes) =
                (Axis){POSITION(parameter, *parameters), .count = parameter->values.count,
                       .traits = traits_of(parameter->values, arena)};
    size_t most = axes.count + MOST_PAIRED_AXES;
    EACH(first, *parameters)
        for (const Parameter *second = parameters->items; second < first; second++)
            if (axes.count < most &&
                first->values.count * second->values.count <= MOST_PAIRED_VALUES &&
                is_extent(first) && is_extent(second) && are_related(first->name, second->name))
                *LIST_ADD(arena, &axes) = product_of(parameters, POSITION(first, *parameters),
                                                     POSITION(second, *parameters), arena);
    return axes;
}
