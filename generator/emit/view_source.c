/* A winner as plain CUDA source, with a <<<grid, block>>> launcher. */
#include "base/file.h"
#include "emit/views.h"

#include <string.h>

static const char *value_of(const View *view, const json_t *argument, size_t position) {
    Role role = role_of(argument);
    if (role == ROLE_SCRATCH)
        return arena_format(view->arena, "gs_pointer{scratch%zu}", position);
    if (role == ROLE_DERIVED)
        return arena_format(view->arena, "gs_bytes<int64_t>{derived%zu}", position);
    if (!role_is_value(role))
        return arena_format(view->arena, "gs_pointer{*(void **)given[%zu]}", position);
    const char *type = argument_is_half(argument) ? "uint16_t" : c_type(view, argument);
    return arena_format(view->arena, "gs_bytes<%s>{*(%s *)given[%zu]}", type, type, position);
}

/* The runtime sets memory only a byte at a time. */
static bool add_fill(const json_t *argument, size_t position, json_t *fills, Error *error) {
    const json_t *low = json_object_get(json_object_get(argument, "fill"), "low");
    if (low &&
        (!json_is_integer(low) || (json_integer_value(low) != 0 && json_integer_value(low) != -1)))
        return fail(
            error, ERROR_INPUT,
            "--cuda-source can fill the scratch '%s' only with 0 or -1; use the library instead",
            json_text_at(argument, "name"));
    if (low)
        view_add_line(fills, "cudaMemsetAsync(scratch%zu, %lld, bytes%zu, stream);", position,
                      json_integer_value(low), position);
    return true;
}

static bool prepare_arguments(Arena *arena, const json_t *arguments, json_t *lines, json_t *fills,
                              Error *error) {
    JSON_EACH(argument, arguments) {
        size_t at = argument_index;
        if (role_of(argument) == ROLE_DERIVED)
            view_add_line(
                lines, "const int64_t derived%zu = %s; // %s", at,
                c_number(arena, json_object_get(json_object_get(argument, "fill"), "low")),
                json_text_at(argument, "name"));
        if (role_of(argument) != ROLE_SCRATCH)
            continue;
        view_add_line(lines, "const size_t bytes%zu = gs_count(math, %s) * gs_size_of(%s);", at,
                      c_number(arena, json_object_get(argument, "count")),
                      c_element(arena, argument));
        view_add_line(lines, "char *scratch%zu = workspace + (used = (used + 255) / 256 * 256);",
                      at);
        view_add_line(lines, "used += bytes%zu;", at);
        if (!add_fill(argument, at, fills, error))
            return false;
    }
    return true;
}

static bool add_step(const View *view, const json_t *record, const json_t *step, json_t *lines,
                     json_t *steps, Error *error) {
    Arena *arena = view->arena;
    size_t number = json_array_size(steps);
    const char *shared = c_number(arena, json_object_get(step, "shared"));
    if (json_integer_at(step, "unit") || json_flag_at(step, "cooperative") ||
        !text_equal(c_extents(arena, step, "cluster"), "0, 0, 0"))
        return fail(error, ERROR_INPUT,
                    "--cuda-source cannot write a cluster, a cooperative launch, or steps with "
                    "different defines as one file of <<<...>>> launches; use the library instead");
    view_add_line(lines, "const dim3 grid%zu(%s);", number, c_extents(arena, step, "grid"));
    view_add_line(lines, "const dim3 block%zu(%s);", number, c_extents(arena, step, "block"));
    view_add_line(lines, "const size_t shared%zu = %s;", number, shared);
    Strings values = {0};
    JSON_EACH(position, json_object_get(step, "arguments")) {
        size_t at = (size_t)json_integer_value(position);
        strings_add(&values, arena,
                    value_of(view, json_array_get(json_object_get(record, "arguments"), at), at));
    }
    return json_array_append_new(
               steps, json_pack("{sI so sb ss}", "number", (json_int_t)number, "kernel",
                                json_sprintf("gs_kernel%ld", json_integer_at(step, "kernel")),
                                "has_shared", !text_equal(shared, "0"), "values",
                                text_join(arena, values, ", "))) == 0;
}

static void set_source(const View *view, const json_t *variant, const json_t *unit) {
    Arena *arena = view->arena;
    json_t *macros = json_array();
    json_t *kernels = json_array();
    Strings groups = STRINGS("parameters", "defines");
    for (size_t i = 0; i < groups.count; i++)
        JSON_EACH_KEY(name, json_object_get(unit, groups.items[i]))
            json_array_append_new(
                macros, json_pack("{ss ss}", "macro", name, "value",
                                  json_text_at(json_object_get(unit, groups.items[i]), name)));
    if (strstr(json_text_at(variant, "text"), "kernel_tuner"))
        json_array_append_new(macros, json_pack("{ss ss}", "macro", "kernel_tuner", "value", "1"));
    JSON_EACH(kernel, json_object_get(unit, "kernels"))
        view_add_line(kernels, "static constexpr auto gs_kernel%zu = %s;", kernel_index,
                      json_string_value(kernel));
    view_set(view, "pragma_constants",
             unit_pragma_constants(arena, unit, json_text_at(variant, "text")));
    Strings options = {0};
    const char *arch = json_text_at(
        json_object_get(unit, "arch") ? unit : json_object_get(variant, "gpu"), "arch");
    strings_add(&options, arena,
                arena_format(arena, "-arch=%s", text_equal(arch, "host") ? "native" : arch));
    strings_add(&options, arena,
                arena_format(arena, "-I%s", path_folder(arena, json_text_at(unit, "source"))));
    JSON_EACH(folder, json_object_get(unit, "include"))
        strings_add(&options, arena, arena_format(arena, "-I%s", json_string_value(folder)));
    strings_extend(&options, arena, json_strings_at(arena, unit, "flags"));
    json_object_update_new(view->data, json_pack("{so so ss sO}", "macros", macros, "kernels",
                                                 kernels, "options", text_join(arena, options, " "),
                                                 "text", json_object_get(variant, "text")));
}

bool view_source(View *view, const json_t *variant, const char *launcher, Error *error) {
    const json_t *record = json_object_get(variant, "record");
    SCOPED_JSON *lines = json_array();
    SCOPED_JSON *fills = json_array();
    SCOPED_JSON *steps = json_array();
    if (!prepare_arguments(view->arena, json_object_get(record, "arguments"), lines, fills, error))
        return false;
    JSON_EACH(step, json_object_get(record, "steps"))
        if (!add_step(view, record, step, lines, steps, error))
            return false;
    set_source(view, variant, json_array_get(json_object_get(record, "units"), 0));
    view_set(view, "launcher", launcher);
    view_set(view, "comment", c_comment(view, variant));
    view_set(view, "accepts", json_text_at(record, "accepts"));
    return json_object_update_new(view->data, json_pack("{sO sO sO}", "preparations", lines,
                                                        "fills", fills, "steps", steps)) == 0;
}
