/* The public interface, which comes from the job's arguments alone. */
#include "base/file.h"
#include "emit/views.h"

#include <string.h>

typedef struct {
    Strings declared; /* the launch function's parameters */
    Strings given;    /* a pointer to each argument, inside that function */
    Strings passed;   /* what the executable passes for them */
    Strings strides;  /* the names of those among them */
    Rows enums;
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

/* "f16 or bf16" */
static Strings types_of(const View *view, const Argument *argument, size_t position) {
    Strings types = {0};
    strings_add(&types, view->arena, gs_type_name(argument->type));
    EACH(other, view->cases) {
        const char *type = gs_type_name(shipment_arguments(other).items[position].type);
        if (strings_find(types, type) < 0)
            strings_add(&types, view->arena, type);
    }
    return types;
}

static void describe_buffer(const View *view, Interface *interface, const Argument *argument,
                            Strings types) {
    Arena *arena = view->arena;
    Strings in_place = argument->checking.in_place;
    add_line(arena, &interface->buffers, "%s: %s of %s, aligned to %ld bytes%s%s%s%s%s",
             argument->c_name, gs_kind_name(argument->kind), text_join(arena, types, " or "),
             argument->align, argument->optional ? "; it may be NULL" : "",
             argument->zeroed ? "; the launch clears it" : "",
             argument->strided.count ? "; a stride is in elements, or -1 for dense" : "",
             in_place.count ? "; it may be the same memory as " : "",
             text_join(arena, in_place, " or "));
}

static void add_parameter(const View *view, Interface *interface, const Argument *argument,
                          size_t position) {
    Arena *arena = view->arena;
    Strings types = types_of(view, argument, position);
    const char *type =
        types.count > 1 && argument_is(argument, GS_IN_MEMORY) ? "void" : c_type(view, argument);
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
    describe_buffer(view, interface, argument, types);
    EACH(axis, argument->strided) {
        const char *name = c_stride_name(arena, argument, *axis);
        strings_add(&interface->declared, arena, arena_format(arena, "int64_t %s", name));
        strings_add(&interface->passed, arena,
                    arena_format(arena, "size[%zu]",
                                 view->job->size_names.count + interface->strides.count));
        strings_add(&interface->strides, arena, name);
    }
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

/* An axis of names is an enum, whose first value is 0. */
static const char *declare_axis(const View *view, Interface *interface, const Parameter *axis) {
    Arena *arena = view->arena;
    const char *type = arena_format(arena, "%s_%s", view_name(view), axis->name);
    Strings values = {0};
    if (axis->values.items->kind != VALUE_TEXT)
        return arena_format(arena, "int64_t %s", c_axis(arena, axis));
    EACH(value, axis->values)
        strings_add(&values, arena, c_choice(view, axis, *value));
    m4_add_row(arena, &interface->enums, M4_TEXT("type", type),
               M4_TEXT("values", text_join(arena, values, ", ")));
    return arena_format(arena, "%s %s", type, c_axis(arena, axis));
}

/* A group's axes stand where `size_names` puts them, and otherwise come first. */
static Strings declare_sizes(const View *view, Interface *interface) {
    const Job *job = view->job;
    Parameters axes = view->cases.count ? job->group->axes : (Parameters){0};
    Strings order =
        view->cases.count && job->group->order.count ? job->group->order : job->size_names;
    Strings declared = {0};
    EACH(axis, axes)
        if (strings_find(order, axis->name) < 0)
            strings_add(&declared, view->arena, declare_axis(view, interface, axis));
    EACH(name, order) {
        int size = strings_find(job->size_names, *name);
        if (size >= 0)
            strings_add(&declared, view->arena,
                        arena_format(view->arena, "int64_t %s", job->size_c_names.items[size]));
        EACH(axis, axes)
            if (text_equal(axis->name, *name))
                strings_add(&declared, view->arena, declare_axis(view, interface, axis));
    }
    return declared;
}

static void add_sizes(View *view, Interface *interface) {
    Arena *arena = view->arena;
    Strings names = view->job->size_c_names;
    Strings declared = declare_sizes(view, interface);
    Strings passed = {0};
    EACH(name, names)
        strings_add(&passed, arena, arena_format(arena, "size[%zu]", POSITION(name, names)));
    const char *selected = strings_find(names, "variant") < 0 ? "variant" : "gs_selected";
    view_define(
        view, M4_NUMBER("size_count", names.count),
        M4_TEXT("size_parameters", declared.count ? text_join(arena, declared, ", ") : "void"),
        M4_TEXT("size_list", text_join(arena, passed, ", ")),
        M4_TEXT("size_arguments", arena_format(arena, "%s%s", text_join(arena, passed, ", "),
                                               names.count ? ", " : "")),
        M4_TEXT("selected", selected),
        M4_TEXT("select_parameters",
                arena_format(arena, "%s%s%s_variant *%s", text_join(arena, declared, ", "),
                             declared.count ? ", " : "", view_name(view), selected)));
    strings_extend(&interface->declared, arena, declared);
    strings_extend(&interface->passed, arena, passed);
}

/* Inside the library, the strides follow the sizes. */
static void add_strides(View *view, const Interface *interface) {
    Arena *arena = view->arena;
    Strings given = {0};
    Strings dense = {0};
    strings_extend(&given, arena, view->job->size_c_names);
    strings_extend(&dense, arena, given);
    strings_extend(&given, arena, interface->strides);
    while (dense.count < given.count)
        strings_add(&dense, arena, "GS_DENSE");
    view_define(view, M4_NUMBER("stride_count", interface->strides.count),
                M4_TEXT("size_and_strides", given.count ? text_join(arena, given, ", ") : "0"),
                M4_TEXT("size_and_dense", dense.count ? text_join(arena, dense, ", ") : "0"));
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

/* The buffers of a group's cases may differ in type, and its scalars if C has one type for them. */
static bool is_same_in_c(const Argument *left, const Argument *right) {
    bool same = text_equal(left->name, right->name) && left->kind == right->kind &&
                left->optional == right->optional && left->shape.count == right->shape.count &&
                left->members.count == right->members.count &&
                typed_equal(LIST_OF(&as_integer), &left->strided, &right->strided);
    for (size_t i = 0; same && i < left->members.count; i++)
        same = left->members.items[i].argument.type == right->members.items[i].argument.type;
    return same && (left->kind == GS_CONSTANT
                        ? left->type == right->type
                        : left->kind != GS_SCALAR || text_equal(argument_c_type(left, false),
                                                                argument_c_type(right, false)));
}

static bool require_one_function(const View *view, Arguments own, Error *error) {
    EACH(shipped, view->shipment->variants)
        if (!is_same_signature(own, plan_own_arguments(&shipped->variant.plan)))
            return fail(error, ERROR_INPUT,
                        "%s: `args` must give the same names, kinds and types for every size and "
                        "configuration",
                        view->job->path);
    EACH(other, view->cases) {
        Arguments theirs = shipment_arguments(other);
        for (size_t i = 0; i < GREATER(own.count, theirs.count); i++)
            if (i >= LESSER(own.count, theirs.count) ||
                !is_same_in_c(&own.items[i], &theirs.items[i]) ||
                other->job->prepares != view->job->prepares)
                return fail(error, ERROR_INPUT,
                            "%s: %s and %s differ in their argument '%s', but the values of "
                            "gs.one_of share one "
                            "function; let only the types and extents of buffers differ",
                            view->job->path, view->job->name, other->job->name,
                            (i < own.count ? own : theirs).items[i].name);
    }
    return true;
}

bool view_interface(View *view, Error *error) {
    Arena *arena = view->arena;
    const Job *job = view->job;
    Arguments own = shipment_arguments(view->shipment);
    const char *script = text_c_literal(arena, path_name(job->path));
    Interface interface = {0};
    if (!require_one_function(view, own, error))
        return false;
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
    view->launch_parameters = interface.declared;
    add_launchers(view);
    add_strides(view, &interface);
    view_define(
        view, M4_ROWS("totals", interface.totals), M4_TEXT("name", view_name(view)),
        M4_ROWS("enums", interface.enums), M4_TEXT("upper", c_upper(arena, "", view_name(view))),
        M4_TEXT("script", arena_copy(arena, script + 1, strlen(script) - 2)),
        M4_TEXT("launch_parameters", text_join(arena, interface.declared, ", ")),
        M4_TEXT("call_arguments", text_join(arena, interface.passed, ", ")),
        M4_TEXT("given", text_join(arena, interface.given, ", ")),
        M4_NUMBER("constant_count", interface.constants.count),
        M4_ROWS("structs", interface.structs), M4_ROWS("buffers", interface.buffers),
        M4_ROWS("constants", interface.constants), M4_ROWS("halves", interface.halves),
        M4_FLAG("has_workspace", interface.has_workspace), M4_FLAG("host", view_is_host(view)));
    return true;
}
