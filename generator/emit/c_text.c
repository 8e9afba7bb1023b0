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
               ? arena_format(view->arena, "%s_%s_t", view->job->name, argument->name)
               : argument_c_type(argument, false);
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
