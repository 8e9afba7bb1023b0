/* Pieces of C that several views need. */
#include "emit/views.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

const char *c_extents(Arena *arena, const Expression extents[3]) {
    return arena_format(arena, "%s, %s, %s", expression_text(arena, &extents[0]),
                        expression_text(arena, &extents[1]), expression_text(arena, &extents[2]));
}

const char *c_upper(Arena *arena, const char *prefix, const char *name) {
    char *upper = arena_format(arena, "%s%s", prefix, name);
    for (char *letter = upper; *letter; letter++)
        *letter = (char)toupper(*letter);
    return upper;
}

const char *c_kind(Arena *arena, const Argument *argument) {
    return c_upper(arena, "GS_", gs_kind_name(argument->kind));
}

const char *c_type(const View *view, const Argument *argument) {
    return argument->kind == GS_STRUCT
               ? arena_format(view->arena, "%s_%s_t", view_name(view), argument->name)
               : argument_c_type(argument, false);
}

const char *c_layout(Arena *arena, const Argument *argument) {
    Strings extents = {0};
    Strings strides = {0};
    EACH(axis, argument->shape) {
        strings_add(&extents, arena, expression_text(arena, &axis->extent));
        strings_add(&strides, arena, expression_text(arena, &axis->stride));
    }
    return extents.count
               ? arena_format(arena, "%zu, {%s}, {%s}", extents.count,
                              text_join(arena, extents, ", "), text_join(arena, strides, ", "))
               : "0";
}

const char *c_stride_name(Arena *arena, const Argument *argument, size_t axis) {
    return arena_format(arena, "%s_stride%zu", argument->c_name, axis + 1);
}

const char *c_axis(Arena *arena, const Parameter *axis) {
    return arena_format(arena, "%s_value", axis->name); /* which no keyword ends with */
}

const char *c_choice(const View *view, const Parameter *axis, Value value) {
    const char *text = value_text(view->arena, value);
    return value.kind == VALUE_TEXT
               ? c_upper(view->arena, "",
                         arena_format(view->arena, "%s_%s_%s", view_name(view), axis->name, text))
               : text;
}

const char *c_size(const View *view, Size size) {
    Strings values = {0};
    EACH(name, view->job->size_names)
        strings_add(&values, view->arena, arena_format(view->arena, "%ld", size_get(size, *name)));
    return values.count ? text_join(view->arena, values, ", ") : "0";
}

const char *c_limits(const View *view, const ShippedVariant *shipped) {
    SCOPED_BUFFER(text);
    const Range *range = &shipped->ranked->range;
    EACH(name, view->job->size_names) {
        size_t position = POSITION(name, view->job->size_names);
        if (size_get(range->least, *name) > 0)
            buffer_format(&text, " || size[%zu] < %ld", position, size_get(range->least, *name));
        if (size_get(range->limit, *name) >= 0)
            buffer_format(&text, " || size[%zu] > %ld", position, size_get(range->limit, *name));
    }
    return buffer_finish(&text, view->arena);
}

static const char *dense_stride(Arena *arena, Shape shape, size_t axis) {
    return axis + 1 == shape.count
               ? "1"
               : expression_text(arena, (Expression[]){EXPRESSION(arena, OP_MULTIPLY,
                                                                  shape.items[axis + 1].extent,
                                                                  shape.items[axis + 1].stride)});
}

/* A buffer with gaps may span more than was checked, as far as 31 bits reach. */
Rows c_stride_limits(const View *view, const ShippedVariant *shipped) {
    Rows lines = {0};
    Arena *arena = view->arena;
    size_t next = view->job->size_names.count;
    ServedStrides served = shipped->ranked->strides;
    EACH(argument, shipped->record.arguments) {
        int64_t bytes = (int64_t)gs_size_of(argument->type);
        int64_t most = size_get(shipped->ranked->range.lengths, argument->name);
        int64_t tuned =
            shipped->variant.plan.arguments.items[POSITION(argument, shipped->record.arguments)]
                .count.number;
        const char *layout = arena_format(arena, "(gs_layout){%s}", c_layout(arena, argument));
        if (!argument->strided.count)
            continue;
        EACH(axis, argument->strided)
            add_line(arena, &lines, "gs_serves_stride(size[%zu], %s, %ld, %d, %d)", next++,
                     dense_stride(arena, argument->shape, *axis),
                     (served.bytes + bytes - 1) / bytes, served.may_be_short, served.may_be_zero);
        add_line(arena, &lines, "%s <= %ld && !math->failed",
                 expression_text(arena, &argument->count),
                 GREATER(GREATER(most, tuned), INT32_MAX / bytes));
        if (most >= 0)
            add_line(arena, &lines, "gs_count_of(%s) <= %ld", layout, most);
        if (argument_is(argument, GS_CHECKED))
            add_line(arena, &lines, "gs_is_disjoint(%s)", layout);
    }
    return lines;
}

const char *c_config(const View *view, const ShippedVariant *shipped) {
    return config_text(view->arena, &view->job->parameters, &shipped->variant.config);
}

const char *c_comment(const View *view, const ShippedVariant *shipped) {
    Arena *arena = view->arena;
    const char *literal = text_c_literal(
        arena, arena_format(arena, "%s, %s: %s", shipped->entry->gpu.name,
                            job_size_text(view->job, arena, shipped_size(shipped)),
                            config_label(arena, &view->job->parameters, &shipped->variant.config)));
    return arena_copy(arena, literal + 1, strlen(literal) - 2);
}

void add_line(Arena *arena, Rows *lines, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    const char *line = arena_vformat(arena, pattern, values);
    va_end(values);
    m4_add_row(arena, lines, M4_TEXT("line", line));
}
