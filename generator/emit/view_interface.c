/* The public interface, which comes from the job's arguments alone. */
#include "base/file.h"
#include "emit/views.h"

#include <ctype.h>
#include <string.h>

typedef struct {
    Strings declared; /* the launch function's parameters */
    Strings given;    /* a pointer to each argument, inside that function */
    Strings passed;   /* what the executable passes for them */
    json_t *structs;
    json_t *buffers;
    json_t *constants;
    json_t *halves;
    bool has_workspace;
} Interface;

static void add_struct(const View *view, Interface *interface, const json_t *argument) {
    json_t *fields = json_array();
    JSON_EACH(field, json_object_get(argument, "fields"))
        json_array_append_new(fields, json_pack("{so}", "declaration",
                                                json_sprintf("%s %s", c_type(view, field),
                                                             json_text_at(field, "c_name"))));
    json_array_append_new(interface->structs,
                          json_pack("{ss so}", "type", c_type(view, argument), "fields", fields));
}

static void add_buffer(const View *view, Interface *interface, const json_t *argument,
                       size_t position) {
    Arena *arena = view->arena;
    const char *name = json_text_at(argument, "c_name");
    strings_add(&interface->declared, arena,
                arena_format(arena, "%s%s *%s", role_of(argument) == ROLE_INPUT ? "const " : "",
                             c_type(view, argument), name));
    strings_add(&interface->passed, arena, arena_format(arena, "values[%zu]", position));
    json_array_append_new(
        interface->buffers,
        json_pack("{so}", "note",
                  json_sprintf("%s: %s of %s, aligned to %lld bytes", name,
                               json_text_at(argument, "role"), json_text_at(argument, "type"),
                               (long long)json_integer_at(argument, "align"))));
}

static void add_argument(const View *view, Interface *interface, const json_t *argument,
                         size_t position) {
    Arena *arena = view->arena;
    const char *name = json_text_at(argument, "c_name");
    Role role = role_of(argument);
    bool is_half = role == ROLE_SCALAR && argument_is_half(argument);
    bool is_given = role != ROLE_CONSTANT && role != ROLE_SCRATCH && role != ROLE_DERIVED;
    strings_add(&interface->given, arena,
                is_given ? arena_format(arena, is_half ? "&%s_bits" : "&%s", name) : "NULL");
    interface->has_workspace |= role == ROLE_SCRATCH;
    if (is_half)
        json_array_append_new(interface->halves, json_pack("{ss ss}", "symbol", name, "element",
                                                           c_element(arena, argument)));
    if (role == ROLE_STRUCT)
        add_struct(view, interface, argument);
    if (role == ROLE_CONSTANT)
        json_array_append_new(interface->constants,
                              json_pack("{ss ss sI sI}", "symbol", name, "type",
                                        c_type(view, argument), "number",
                                        (json_int_t)json_array_size(interface->constants),
                                        "position", (json_int_t)position));
    if (is_given && role_is_value(role)) {
        strings_add(&interface->declared, arena,
                    arena_format(arena, "%s %s", c_type(view, argument), name));
        strings_add(&interface->passed, arena,
                    arena_format(arena, "*(%s *)values[%zu]", c_type(view, argument), position));
    } else if (is_given) {
        add_buffer(view, interface, argument, position);
    }
}

static void add_sizes(const View *view, Interface *interface) {
    Arena *arena = view->arena;
    Strings names = {0};
    Strings declared = {0};
    Strings passed = {0};
    JSON_EACH(name, view->job->size_c_names) {
        strings_add(&names, arena, json_string_value(name));
        strings_add(&declared, arena, arena_format(arena, "int64_t %s", json_string_value(name)));
        strings_add(&passed, arena, arena_format(arena, "size[%zu]", name_index));
    }
    const char *selected = strings_find(names, "variant") < 0 ? "variant" : "gs_selected";
    const char *comma = names.count ? ", " : "";
    view_set(view, "size_values", names.count ? text_join(arena, names, ", ") : "0");
    view_set(view, "size_parameters", names.count ? text_join(arena, declared, ", ") : "void");
    view_set(view, "size_list", text_join(arena, passed, ", "));
    view_set(view, "size_arguments",
             arena_format(arena, "%s%s", text_join(arena, passed, ", "), comma));
    view_set(view, "selected", selected);
    view_set(view, "select_parameters",
             arena_format(arena, "%s%s%s_variant *%s", text_join(arena, declared, ", "), comma,
                          view->job->name, selected));
    strings_extend(&interface->declared, arena, declared);
    strings_extend(&interface->passed, arena, passed);
}

static json_t *signature_of(const json_t *variant) {
    SCOPED_JSON *own = view_own_arguments(json_object_get(variant, "plan"));
    json_t *signature = json_array();
    JSON_EACH(argument, own)
        json_array_append_new(signature, json_pack("[sss]", json_text_at(argument, "name"),
                                                   json_text_at(argument, "role"),
                                                   json_text_at(argument, "type")));
    return signature;
}

static bool check_signatures(const View *view, Error *error) {
    const json_t *variants = json_object_get(view->shipment, "variants");
    SCOPED_JSON *first = signature_of(json_array_get(variants, 0));
    JSON_EACH(variant, variants) {
        SCOPED_JSON *other = signature_of(variant);
        if (!json_equal(first, other))
            return fail(error, ERROR_INPUT,
                        "%s: `args` must give the same names, kinds and types for every size and "
                        "configuration",
                        view->job->path);
    }
    return true;
}

static void set_names(const View *view) {
    char *upper = arena_text(view->arena, view->job->name);
    for (char *letter = upper; *letter; letter++)
        *letter = (char)toupper(*letter);
    const char *script = text_c_literal(view->arena, path_name(view->job->path));
    view_set(view, "name", view->job->name);
    view_set(view, "upper", upper);
    view_set(view, "script", arena_copy(view->arena, script + 1, strlen(script) - 2));
}

bool view_interface(View *view, Error *error) {
    Arena *arena = view->arena;
    const json_t *first = json_array_get(json_object_get(view->shipment, "variants"), 0);
    SCOPED_JSON *own = view_own_arguments(json_object_get(first, "plan"));
    Interface interface = {.structs = json_array(),
                           .buffers = json_array(),
                           .constants = json_array(),
                           .halves = json_array()};
    strings_add(&interface.declared, arena, "void *stream");
    strings_add(&interface.passed, arena, "NULL");
    add_sizes(view, &interface);
    JSON_EACH(argument, own)
        add_argument(view, &interface, argument, argument_index);
    if (interface.has_workspace) {
        strings_add(&interface.declared, arena, "void *workspace, size_t bytes");
        strings_add(&interface.passed, arena, "workspace, bytes");
    }
    set_names(view);
    view_set(view, "launch_parameters", text_join(arena, interface.declared, ", "));
    view_set(view, "call_arguments", text_join(arena, interface.passed, ", "));
    view_set(view, "given", text_join(arena, interface.given, ", "));
    json_object_update_new(
        view->data,
        json_pack("{sI sI so so so so sb sb}", "size_count",
                  (json_int_t)json_array_size(view->job->size_names), "constant_count",
                  (json_int_t)json_array_size(interface.constants), "structs", interface.structs,
                  "buffers", interface.buffers, "constants", interface.constants, "halves",
                  interface.halves, "has_workspace", interface.has_workspace, "host",
                  text_equal(json_text_at(json_object_get(first, "gpu"), "arch"), "host")));
    return check_signatures(view, error);
}
