/* A job, or the cases of a group, as one Python function. */
#include "emit/python_call.h"
#include "runtime/call.h"

typedef struct {
    Shipments cases;
    LIST(CallValues) values; /* for each case */
    Arena *arena;
} Cases;

static const char *literal_of(Arena *arena, Value value) {
    return value.kind == VALUE_TEXT ? arena_format(arena, "\"%s\"", value.text)
                                    : value_text(arena, value);
}

/* "(rows, columns)" */
static const char *tuple_of(Arena *arena, Strings items) {
    return arena_format(arena, "(%s%s)", text_join(arena, items, ", "),
                        items.count == 1 ? "," : "");
}

static const char *shape_of(Arena *arena, CallValues values, const CallValue *value) {
    Strings extents = {0};
    EACH(extent, value->extents)
        strings_add(&extents, arena, python_expression(arena, values, extent));
    return extents.count ? tuple_of(arena, extents) : "None";
}

static Rows parameters_of(CallValues values, Arena *arena) {
    Rows rows = {0};
    EACH(value, values) {
        const Argument *argument = value->argument;
        if (call_value_is_array(value))
            add_line(arena, &rows, "_Parameter(\"%s\", \"%s\", %s, %zu, %s)", value->name,
                     gs_kind_name(argument->kind), argument->optional ? "True" : "False",
                     argument->shape.count, argument->strided.count ? "True" : "False");
        else
            add_line(arena, &rows, "_Parameter(\"%s\", \"%s\")", value->name,
                     argument      ? "scalar"
                     : value->axis ? "axis"
                                   : "size");
    }
    return rows;
}

static void add_case(const Bundle *bundle, const Shipment *shipment, CallValues values, Rows *rows,
                     Arena *arena) {
    Strings key = {0};
    Strings sizes = {0};
    Strings types = {0};
    Strings shapes = {0};
    EACH(value, values) {
        if (value->axis)
            strings_add(
                &key, arena,
                literal_of(arena, settings_get(shipment->job->group->chosen, value->axis->name)));
        else if (!value->argument)
            strings_add(&sizes, arena, value->name);
        strings_add(&types, arena,
                    arena_format(arena, "\"%s\"",
                                 value->argument ? gs_type_name(value->argument->type) : "i64"));
        strings_add(&shapes, arena, shape_of(arena, values, value));
    }
    add_line(arena, rows, "%s: _Case(%zu, %s, lambda %s: %s)", tuple_of(arena, key),
             POSITION(shipment, bundle->shipments), tuple_of(arena, types),
             text_join(arena, sizes, ", "), tuple_of(arena, shapes));
}

/* Whether, in every case, an extent of an array is that size or axis. With no extent, its type. */
static bool shows(const Cases *self, size_t array, const size_t *extent, const CallValue *wanted) {
    EACH(values, self->values) {
        const CallValue *value = &values->items[array];
        const Job *job = self->cases.items[POSITION(values, self->values)].job;
        const Expression *own =
            extent && *extent < value->extents.count ? &value->extents.items[*extent] : NULL;
        Value chosen = wanted->axis && job->group
                           ? settings_get(job->group->chosen, wanted->axis->name)
                           : (Value){0};
        bool is_shown =
            !extent ? value_equal(chosen, TEXT_VALUE(gs_type_name(value->argument->type)))
            : !own  ? false
            : wanted->axis
                ? own->op == OP_NUMBER && value_equal(chosen, INTEGER_VALUE(own->number))
                : own->op == OP_SIZE && own->operands.items->number == (int64_t)wanted->position;
        if (!is_shown)
            return false;
    }
    return true;
}

/* Inputs come before outputs, which are seldom passed. */
static const char *sources_of(const Cases *self, const CallValue *wanted) {
    Arena *arena = self->arena;
    CallValues values = self->values.items[0];
    Strings sources[2] = {{0}, {0}};
    EACH(value, values) {
        size_t array = POSITION(value, values);
        Strings *own = &sources[call_value_is_output(value)];
        if (call_value_is_array(value) && shows(self, array, NULL, wanted))
            strings_add(own, arena, arena_format(arena, "_Source(%zu, \"type\")", array));
        for (size_t extent = 0; value->argument && extent < value->extents.count; extent++)
            if (shows(self, array, &extent, wanted))
                strings_add(own, arena,
                            arena_format(arena,
                                         value->argument->shape.count ? "_Source(%zu, %zu)"
                                                                      : "_Source(%zu, \"count\")",
                                         array, extent));
    }
    strings_extend(&sources[0], arena, sources[1]);
    return arena_format(arena, "%zu: [%s]", POSITION(wanted, values),
                        text_join(arena, sources[0], ", "));
}

/* The one value that is served, or NULL. */
static const char *default_of(const Cases *self, const CallValue *wanted) {
    int64_t first = size_get(self->cases.items->job->sizes.items[0], wanted->own_name);
    if (wanted->axis)
        return wanted->axis->values.count == 1
                   ? literal_of(self->arena, wanted->axis->values.items[0])
                   : NULL;
    EACH(shipment, self->cases) {
        const Job *job = shipment->job;
        const Span *span = job->domain.count ? &job->domain.items[wanted->position] : NULL;
        if (span ? span->first != span->last : job->accepts)
            return NULL;
        EACH(size, job->sizes)
            if (size_get(*size, wanted->own_name) != first)
                return NULL;
    }
    return arena_format(self->arena, "%ld", first);
}

/* An array that may be left out stands for itself if it is. */
static const char *key_of(const Cases *self) {
    Arena *arena = self->arena;
    CallValues values = self->values.items[0];
    Strings parts = {0};
    EACH(value, values)
        if (!value->argument)
            strings_add(&parts, arena, value->name);
        else if (call_value_is_array(value))
            strings_add(
                &parts, arena,
                arena_format(
                    arena,
                    call_value_is_output(value) || value->argument->optional
                        ? "%1$s if %1$s is ... or %1$s is None else (%1$s.shape, %1$s.dtype)"
                        : "%1$s.shape, %1$s.dtype",
                    value->name));
    return text_join(arena, parts, ", ");
}

static void define_tables(const Cases *self, const Bundle *bundle, Macros *macros) {
    Arena *arena = self->arena;
    CallValues values = self->values.items[0];
    Rows cases = {0};
    Strings sources = {0};
    Strings defaults = {0};
    Strings names = {0};
    EACH(shipment, self->cases)
        add_case(bundle, shipment, self->values.items[POSITION(shipment, self->cases)], &cases,
                 arena);
    EACH(value, values) {
        strings_add(&names, arena, value->name);
        if (value->argument)
            continue;
        strings_add(&sources, arena, sources_of(self, value));
        const char *only = default_of(self, value);
        if (only)
            strings_add(&defaults, arena,
                        arena_format(arena, "%zu: %s", POSITION(value, values), only));
    }
    m4_define(arena, macros, M4_ROWS("parameters", parameters_of(values, arena)),
              M4_ROWS("cases", cases), M4_TEXT("sources", text_join(arena, sources, ", ")),
              M4_TEXT("defaults", text_join(arena, defaults, ", ")), M4_TEXT("key", key_of(self)),
              M4_TEXT("values", text_join(arena, names, ", ")));
}

/* The name of the axis that decides an array's type or one of its extents, or else `otherwise`. */
static const char *named_by_axis(const Cases *self, size_t array, const size_t *extent,
                                 const char *otherwise) {
    EACH(value, self->values.items[0])
        if (value->axis && shows(self, array, extent, value))
            return value->name;
    return otherwise;
}

/* "x: input of T, (rows, columns); optional" */
static const char *description_of(const Cases *self, const CallValue *value) {
    Arena *arena = self->arena;
    CallValues values = self->values.items[0];
    const Argument *argument = value->argument;
    size_t at = POSITION(value, values);
    Strings parts = {0};
    for (size_t i = 0; value->axis && i < value->axis->values.count; i++)
        strings_add(&parts, arena, value_text(arena, value->axis->values.items[i]));
    if (!call_value_is_array(value))
        return argument      ? gs_type_name(argument->type)
               : value->axis ? arena_format(arena, "one of %s", text_join(arena, parts, ", "))
                             : "a size";
    for (size_t i = 0; i < value->extents.count; i++)
        strings_add(&parts, arena,
                    named_by_axis(self, at, &i,
                                  python_expression(arena, values, &value->extents.items[i])));
    Strings axes = {0};
    EACH(axis, argument->strided)
        strings_add(&axes, arena, arena_format(arena, "%zu", *axis));
    return arena_format(arena, "%s of %s%s%s%s%s%s", gs_kind_name(argument->kind),
                        named_by_axis(self, at, NULL, gs_type_name(argument->type)),
                        parts.count ? ", " : "", parts.count ? tuple_of(arena, parts) : "",
                        axes.count ? "; may be strided along axis " : "",
                        text_join(arena, axes, " and "), argument->optional ? "; may be None" : "");
}

static const char *annotation_of(const CallValue *value, Arena *arena) {
    const Argument *argument = value->argument;
    Strings literals = {0};
    for (size_t i = 0; value->axis && i < value->axis->values.count; i++)
        strings_add(&literals, arena, literal_of(arena, value->axis->values.items[i]));
    if (call_value_is_array(value))
        return arena_format(arena, "_Like%s%s",
                            call_value_is_output(value) ? " | EllipsisType" : "",
                            argument->optional ? " | None" : "");
    if (!argument)
        return value->axis
                   ? arena_format(arena, "Literal[%s] | None", text_join(arena, literals, ", "))
                   : "int | None";
    return gs_is_real(argument->type) ? "float" : argument->type == GS_BOOL ? "bool" : "int";
}

/* The parameters of the function as they are written out. */
typedef struct {
    Strings declared;
    Strings typed;
    Strings required; /* though they have a default */
    Rows described;
    bool has_defaults;
} Signature;

static void add_parameter(const Cases *self, const CallValue *value, const char *usual,
                          Signature *signature) {
    Arena *arena = self->arena;
    if (!usual && signature->has_defaults)
        strings_add(&signature->required, arena, arena_format(arena, "%1$s=%1$s", value->name));
    signature->has_defaults |= usual != NULL;
    strings_add(&signature->declared, arena,
                signature->has_defaults
                    ? arena_format(arena, "%s=%s", value->name, usual ? usual : "_calls.MISSING")
                    : value->name);
    strings_add(&signature->typed, arena,
                arena_format(arena, "%s: %s%s", value->name, annotation_of(value, arena),
                             signature->has_defaults ? " = ..." : ""));
    add_line(arena, &signature->described, "%s: %s", value->name, description_of(self, value));
}

/* Inputs, inouts and scalars go by position. The rest may be left out. */
static void define_signature(const Cases *self, Macros *macros) {
    Arena *arena = self->arena;
    CallValues values = self->values.items[0];
    Signature signature = {0};
    Strings outputs = {0};
    Strings returned = {0};
    EACH(value, values)
        if (value->argument && !call_value_is_output(value))
            add_parameter(self, value, value->argument->optional ? "None" : NULL, &signature);
    strings_add(&signature.declared, arena, "*");
    strings_add(&signature.typed, arena, "*");
    EACH(value, values)
        if (call_value_is_output(value)) {
            add_parameter(self, value, "...", &signature);
            strings_add(&outputs, arena, value->name);
            strings_add(&returned, arena, value->argument->optional ? "_Like | None" : "_Like");
        }
    EACH(value, values)
        if (!value->argument)
            add_parameter(self, value, "None", &signature);
    strings_add(&signature.declared, arena, "stream=None");
    strings_add(&signature.typed, arena, "stream: object = ...");
    m4_define(arena, macros, M4_TEXT("declared", text_join(arena, signature.declared, ", ")),
              M4_TEXT("typed", text_join(arena, signature.typed, ", ")),
              M4_ROWS("described", signature.described),
              M4_FLAG("has_required", signature.required.count > 0),
              M4_TEXT("required", text_join(arena, signature.required, ", ")),
              M4_TEXT("summary", outputs.count
                                     ? arena_format(arena, "Launches the kernel, and returns %s.",
                                                    text_join(arena, outputs, " and "))
                                     : "Launches the kernel."),
              M4_TEXT("returned", returned.count
                                      ? arena_format(arena, returned.count > 1 ? "tuple[%s]" : "%s",
                                                     text_join(arena, returned, ", "))
                                      : "None"));
}

bool view_python(const Bundle *bundle, Shipments cases, Macros *macros, Arena *arena,
                 Error *error) {
    Cases self = {cases, .arena = arena};
    const char *name = job_public_name(cases.items->job);
    const char *backward = python_backward(bundle, cases.items, arena, error);
    Arguments arguments = shipment_arguments(cases.items);
    Rows constants = {0};
    for (size_t i = 0; i < GREATER(cases.count, 1); i++)
        *LIST_ADD(arena, &self.values) = call_values(&cases.items[i], arena);
    EACH(argument, arguments) {
        size_t number = constants.count;
        if (argument->kind == GS_CONSTANT)
            m4_add_row(arena, &constants, M4_TEXT("symbol", argument->c_name),
                       M4_NUMBER("constant", number));
    }
    m4_define(arena, macros, M4_TEXT("job", name), M4_TEXT("function", python_name(arena, name)),
              M4_TEXT("backward", backward), M4_ROWS("constants", constants));
    define_tables(&self, bundle, macros);
    define_signature(&self, macros);
    return backward != NULL;
}

bool view_binding(const View *view, Macros *macros, Error *error) {
    Arena *arena = view->arena;
    CallValues values = call_values(view->shipment, arena);
    Rows table = {0};
    EACH(value, values) {
        const Argument *argument = value->argument;
        unsigned strided = 0;
        if (!argument)
            continue;
        if (value->offset + 16 > GS_MAX_COMPOSED_BYTES)
            return fail(error, ERROR_INPUT,
                        "%s: --python takes at most %d bytes of scalars and structs",
                        view->job->path, GS_MAX_COMPOSED_BYTES);
        EACH(axis, argument->strided)
            strided |= 1U << *axis;
        add_line(arena, &table, "{\"%s\", %s, %s, %zu, %zu, %s, %s, %#x},", value->name,
                 c_kind(arena, argument), c_element(argument), value->position, value->offset,
                 argument->optional ? "true" : "false",
                 argument->shape.count && value->extents.count ? "true" : "false", strided);
    }
    m4_define(arena, macros, M4_ROWS("table", table),
              M4_FLAG("has_backward", view->job->backward != NULL));
    return true;
}
