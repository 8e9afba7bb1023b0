/* A job with axes from gs.one_of. Its functions and its executable hand each call to one case. */
#include "emit/views.h"

/* Each case has a struct type of its own, with the same members. */
static void add_forwarded(const View *view, const Job *job, const Argument *argument,
                          Strings *values) {
    Arena *arena = view->arena;
    strings_add(values, arena,
                argument->kind == GS_STRUCT
                    ? arena_format(arena, "(union { %s given; %s_%s_t own; }){%s}.own",
                                   c_type(view, argument), job->name, argument->name,
                                   argument->c_name)
                    : argument->c_name);
    EACH(axis, argument->strided)
        strings_add(values, arena, c_stride_name(arena, argument, *axis));
}

static void add_case(const View *view, const Shipment *shipment, Rows *cases) {
    Arena *arena = view->arena;
    const Job *job = shipment->job;
    Arguments arguments = shipment_arguments(shipment);
    Strings tests = {0};
    Strings words = {0};
    Strings values = {0};
    bool has_workspace = false;
    EACH(axis, job->group->axes) {
        Value value = settings_get(job->group->chosen, axis->name);
        strings_add(
            &tests, arena,
            arena_format(arena, "%s == %s", c_axis(arena, axis), c_choice(view, axis, value)));
        strings_add(&words, arena, text_c_literal(arena, value_text(arena, value)));
    }
    strings_add(&values, arena, "stream");
    strings_extend(&values, arena, job->size_c_names);
    EACH(argument, arguments) {
        has_workspace |= argument->kind == GS_SCRATCH;
        if (argument_is(argument, GS_PASSED))
            add_forwarded(view, job, argument, &values);
    }
    if (has_workspace)
        strings_add(&values, arena, "workspace, bytes");
    m4_add_row(arena, cases, M4_TEXT("case", job->name),
               M4_TEXT("test", text_join(arena, tests, " && ")),
               M4_TEXT("words", text_join(arena, words, ", ")),
               M4_TEXT("forwarded", text_join(arena, values, ", ")));
}

void view_group(View *view) {
    Arena *arena = view->arena;
    Strings sizes = view->job->size_c_names;
    Rows cases = {0};
    Rows axes = {0};
    EACH(shipment, view->cases)
        add_case(view, shipment, &cases);
    EACH(axis, view->job->group->axes) {
        Strings values = {0};
        EACH(value, axis->values)
            strings_add(&values, arena, value_text(arena, *value));
        m4_add_row(arena, &axes, M4_TEXT("axis", axis->name),
                   M4_TEXT("values", text_join(arena, values, ", ")));
    }
    view_define(
        view, M4_ROWS("cases", cases), M4_ROWS("axes", axes), M4_NUMBER("axis_count", axes.count),
        M4_TEXT("sizes", text_join(arena, sizes, ", ")), M4_FLAG("has_sizes", sizes.count > 0));
}
