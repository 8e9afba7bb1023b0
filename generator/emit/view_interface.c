/* The public interface, which comes from the job's arguments alone. */
#include "base/file.h"
#include "emit/views.h"

#include <string.h>

typedef struct {
    Strings declared; /* the launch function's parameters */
    Strings given;    /* a pointer to each argument, inside that function */
    Strings passed;   /* what the executable passes for them */
    Rows structs;
    Rows buffers;
    Rows constants;
    Rows halves;
    Rows totals;
    bool has_workspace;
} Interface;

static void add_struct(const View *view, Interface *interface, const Argument *argument) {
    Rows fields = {0};
    EACH(member, argument->members)
        add_line(view->arena, &fields, "%s%s %s",
                 argument->align && member == argument->members.items
                     ? arena_format(view->arena, "__attribute__((aligned(%ld))) ", argument->align)
                     : "",
                 argument_c_type(&member->argument, true), member->argument.c_name);
    m4_add_row(view->arena, &interface->structs, M4_TEXT("type", c_type(view, argument)),
               M4_ROWS("fields", fields));
}

static void add_parameter(const View *view, Interface *interface, const Argument *argument,
                          size_t position) {
    Arena *arena = view->arena;
    const char *type = c_type(view, argument);
    if (argument_is(argument, GS_BY_VALUE)) {
        strings_add(&interface->declared, arena,
                    arena_format(arena, "%s %s", type, argument->c_name));
        strings_add(&interface->passed, arena,
                    arena_format(arena, "*(%s *)values[%zu]", type, position));
        return;
    }
    strings_add(&interface->declared, arena,
                arena_format(arena, "%s%s *%s", argument->kind == GS_INPUT ? "const " : "", type,
                             argument->c_name));
    strings_add(&interface->passed, arena, arena_format(arena, "values[%zu]", position));
    Strings in_place = argument->checking.in_place;
    add_line(arena, &interface->buffers, "%s: %s of %s, aligned to %ld bytes%s%s", argument->c_name,
             gs_kind_name(argument->kind), gs_type_name(argument->type), argument->align,
             in_place.count ? "; it may be the same memory as " : "",
             text_join(arena, in_place, " or "));
}

static void add_argument(const View *view, Interface *interface, const Argument *argument,
                         size_t position) {
    Arena *arena = view->arena;
    const char *name = argument->c_name;
    bool is_half = argument->kind == GS_SCALAR && argument_is_narrow(argument);
    bool is_passed = argument_is(argument, GS_PASSED);
    size_t number = interface->constants.count;
    strings_add(&interface->given, arena,
                is_passed ? arena_format(arena, is_half ? "&%s_bits" : "&%s", name) : "NULL");
    interface->has_workspace |= argument->kind == GS_SCRATCH;
    if (is_half)
        m4_add_row(arena, &interface->halves, M4_TEXT("symbol", name),
                   M4_TEXT("element", c_element(argument)));
    if (argument->kind == GS_STRUCT)
        add_struct(view, interface, argument);
    if (argument->kind == GS_CONSTANT)
        m4_add_row(arena, &interface->constants, M4_TEXT("symbol", name),
                   M4_TEXT("type", c_type(view, argument)), M4_NUMBER("number", number),
                   M4_NUMBER("position", position));
    if (is_passed && argument_is_elastic(argument))
        m4_add_row(arena, &interface->totals, M4_TEXT("symbol", name),
                   M4_NUMBER("position", position));
    if (is_passed)
        add_parameter(view, interface, argument, position);
}

static void add_sizes(View *view, Interface *interface) {
    Arena *arena = view->arena;
    Strings names = view->job->size_c_names;
    Strings declared = {0};
    Strings passed = {0};
    EACH(name, names) {
        strings_add(&declared, arena, arena_format(arena, "int64_t %s", *name));
        strings_add(&passed, arena, arena_format(arena, "size[%zu]", POSITION(name, names)));
    }
    const char *selected = strings_find(names, "variant") < 0 ? "variant" : "gs_selected";
    const char *comma = names.count ? ", " : "";
    view_define(view, M4_NUMBER("size_count", names.count),
                M4_TEXT("size_values", names.count ? text_join(arena, names, ", ") : "0"),
                M4_TEXT("size_parameters", names.count ? text_join(arena, declared, ", ") : "void"),
                M4_TEXT("size_list", text_join(arena, passed, ", ")),
                M4_TEXT("size_arguments",
                        arena_format(arena, "%s%s", text_join(arena, passed, ", "), comma)),
                M4_TEXT("selected", selected),
                M4_TEXT("select_parameters",
                        arena_format(arena, "%s%s%s_variant *%s", text_join(arena, declared, ", "),
                                     comma, view->job->name, selected)));
    strings_extend(&interface->declared, arena, declared);
    strings_extend(&interface->passed, arena, passed);
}

static void add_launchers(View *view) {
    Rows launchers = {0};
    m4_add_row(view->arena, &launchers, M4_TEXT("verb", "launch"),
               M4_TEXT("phases", "GS_PREPARE_AND_RUN"));
    if (view->job->prepares) {
        m4_add_row(view->arena, &launchers, M4_TEXT("verb", "prepare"),
                   M4_TEXT("phases", "GS_PREPARE"));
        m4_add_row(view->arena, &launchers, M4_TEXT("verb", "launch_prepared"),
                   M4_TEXT("phases", "GS_RUN"));
    }
    view_define(view, M4_ROWS("launchers", launchers), M4_FLAG("prepares", view->job->prepares));
}

static bool is_same_signature(Arguments left, Arguments right) {
    bool same = left.count == right.count;
    for (size_t i = 0; same && i < left.count; i++)
        same = text_equal(left.items[i].name, right.items[i].name) &&
               left.items[i].kind == right.items[i].kind &&
               left.items[i].type == right.items[i].type;
    return same;
}

bool view_interface(View *view, Error *error) {
    Arena *arena = view->arena;
    const Job *job = view->job;
    Arguments own = plan_own_arguments(&view->shipment->variants.items[0].variant.plan);
    const char *script = text_c_literal(arena, path_name(job->path));
    Interface interface = {0};
    EACH(shipped, view->shipment->variants)
        if (!is_same_signature(own, plan_own_arguments(&shipped->variant.plan)))
            return fail(error, ERROR_INPUT,
                        "%s: `args` must give the same names, kinds and types for every size and "
                        "configuration",
                        job->path);
    strings_add(&interface.declared, arena, "void *stream");
    strings_add(&interface.passed, arena, "stream");
    add_sizes(view, &interface);
    EACH(argument, own)
        add_argument(view, &interface, argument, POSITION(argument, own));
    if (interface.has_workspace) {
        strings_add(&interface.declared, arena, "void *workspace, size_t bytes");
        strings_add(&interface.passed, arena, "workspace, bytes");
    }
    if (interface.totals.count && view->shipment->options.variants > 1)
        return fail(error, ERROR_INPUT,
                    "--adaptive could change the count of a gs.total output from one launch to the "
                    "next; leave it out");
    add_launchers(view);
    view_define(view, M4_ROWS("totals", interface.totals), M4_TEXT("name", job->name),
                M4_TEXT("upper", c_upper(arena, "", job->name)),
                M4_TEXT("script", arena_copy(arena, script + 1, strlen(script) - 2)),
                M4_TEXT("launch_parameters", text_join(arena, interface.declared, ", ")),
                M4_TEXT("call_arguments", text_join(arena, interface.passed, ", ")),
                M4_TEXT("given", text_join(arena, interface.given, ", ")),
                M4_NUMBER("constant_count", interface.constants.count),
                M4_ROWS("structs", interface.structs), M4_ROWS("buffers", interface.buffers),
                M4_ROWS("constants", interface.constants), M4_ROWS("halves", interface.halves),
                M4_FLAG("has_workspace", interface.has_workspace),
                M4_FLAG("host", view_is_host(view)));
    return true;
}
