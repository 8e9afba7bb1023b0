/* Pieces of C that several views need. */
#include "emit/views.h"

#include <ctype.h>
#include <stdarg.h>
#include <string.h>

const char *c_number(Arena *arena, const json_t *quantity) {
    if (json_is_string(quantity))
        return json_string_value(quantity);
    return json_integer_value(quantity) == INT64_MIN
               ? "INT64_MIN"
               : arena_format(arena, "%lld", json_integer_value(quantity));
}

const char *c_extents(Arena *arena, const json_t *step, const char *key) {
    Strings extents = {0};
    JSON_EACH(extent, json_object_get(step, key))
        strings_add(&extents, arena, c_number(arena, extent));
    return text_join(arena, extents, ", ");
}

const char *c_element(Arena *arena, const json_t *argument) {
    char *name = arena_format(arena, "GS_%s", json_text_at(argument, "type"));
    for (char *letter = name; *letter; letter++)
        *letter = (char)toupper(*letter);
    return name;
}

bool argument_is_half(const json_t *argument) {
    return text_ends_with(json_text_at(argument, "type"), "f16");
}

const char *c_type(const View *view, const json_t *argument) {
    gs_type type = type_from_name(json_text_at(argument, "type"));
    if (role_of(argument) == ROLE_STRUCT)
        return arena_format(view->arena, "%s_%s_t", view->job->name,
                            json_text_at(argument, "name"));
    if (argument_is_half(argument))
        return json_object_get(argument, "offset") ? "uint16_t"
               : role_is_value(role_of(argument))  ? "float"
                                                   : "void";
    if (gs_is_real(type))
        return type == GS_F64 ? "double" : "float";
    return arena_format(view->arena, "%sint%u_t", gs_is_signed(type) ? "" : "u",
                        8 * gs_size_of(type));
}

const char *c_size(const View *view, const json_t *size) {
    Strings values = {0};
    JSON_EACH(name, view->job->size_names)
        strings_add(&values, view->arena,
                    c_number(view->arena, json_object_get(size, json_string_value(name))));
    return values.count ? text_join(view->arena, values, ", ") : "0";
}

const char *c_comment(const View *view, const json_t *variant) {
    Arena *arena = view->arena;
    const char *literal = text_c_literal(
        arena,
        arena_format(arena, "%s, %s: %s", json_text_at(json_object_get(variant, "gpu"), "name"),
                     job_size_text(view->job, arena, json_object_get(variant, "size")),
                     json_pairs(arena, json_object_get(variant, "config"))));
    return arena_copy(arena, literal + 1, strlen(literal) - 2);
}

void view_set(const View *view, const char *key, const char *text) {
    json_object_set_new(view->data, key, json_string(text));
}

void view_add_line(json_t *lines, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    json_array_append_new(lines, json_pack("{so}", "line", json_vsprintf(pattern, values)));
    va_end(values);
}

json_t *view_own_arguments(const json_t *plan) {
    json_t *own = json_array();
    JSON_EACH(argument, json_object_get(plan, "arguments"))
        if (!json_flag_at(argument, "inline"))
            json_array_append(own, argument);
    return own;
}
