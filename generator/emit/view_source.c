/* A winner as plain CUDA source, with a <<<grid, block>>> launcher. */
#include "base/file.h"
#include "compile/source/source.h"
#include "emit/views.h"

#include <string.h>

static const char *value_of(const View *view, const Argument *argument, size_t position) {
    if (argument->kind == GS_SCRATCH)
        return arena_format(view->arena, "gs_pointer{scratch%zu}", position);
    if (argument->kind == GS_DERIVED)
        return arena_format(view->arena, "gs_bytes<int64_t>{derived%zu}", position);
    if (!argument_is(argument, GS_BY_VALUE))
        return arena_format(view->arena, "gs_pointer{*(void **)given[%zu]}", position);
    const char *type =
        argument->kind == GS_STRUCT ? c_type(view, argument) : argument_c_type(argument, true);
    return arena_format(view->arena, "gs_bytes<%s>{*(%s *)given[%zu]}", type, type, position);
}

/* The runtime sets memory only a byte at a time. */
static bool add_scratch(Arena *arena, const Argument *argument, size_t at, Rows *lines, Rows *fills,
                        Error *error) {
    const Expression *low = &argument->fill.low;
    add_line(arena, lines, "const size_t bytes%zu = gs_count(math, %s) * gs_size_of(%s);", at,
             expression_text(arena, &argument->count), c_element(argument));
    add_line(arena, lines, "char *scratch%zu = workspace + (used = (used + 255) / 256 * 256);", at);
    add_line(arena, lines, "used += bytes%zu;", at);
    if (argument->fill.kind)
        add_line(arena, fills, "cudaMemsetAsync(scratch%zu, %ld, bytes%zu, stream);", at,
                 low->number, at);
    return expression_is(low, 0) || expression_is(low, -1) ||
           fail(
               error, ERROR_INPUT,
               "--cuda-source can fill the scratch '%s' only with 0 or -1; use the library instead",
               argument->name);
}

static bool add_step(const View *view, const Plan *record, const Step *step, Rows *lines,
                     Rows *steps, Error *error) {
    Arena *arena = view->arena;
    size_t number = steps->count;
    Strings values = {0};
    if (step->unit || step->cooperative || !expression_is(step->cluster, 0))
        return fail(error, ERROR_INPUT,
                    "--cuda-source cannot write a cluster, a cooperative launch, or steps with "
                    "different defines as one file of <<<...>>> launches; use the library instead");
    add_line(arena, lines, "const dim3 grid%zu(%s);", number, c_extents(arena, step->grid));
    add_line(arena, lines, "const dim3 block%zu(%s);", number, c_extents(arena, step->block));
    add_line(arena, lines, "const size_t shared%zu = %s;", number,
             expression_text(arena, &step->shared));
    EACH(position, step->arguments)
        strings_add(&values, arena, value_of(view, &record->arguments.items[*position], *position));
    m4_add_row(arena, steps, M4_NUMBER("number", number),
               M4_TEXT("kernel", arena_format(arena, "gs_kernel%zu", step->kernel)),
               M4_FLAG("has_shared", !expression_is(&step->shared, 0)),
               M4_TEXT("values", text_join(arena, values, ", ")));
    return true;
}

static bool is_given_buffer(const Argument *argument) {
    return argument_is(argument, GS_IN_MEMORY) && argument->kind != GS_SCRATCH;
}

static bool may_overlap(const Argument *left, const Argument *right) {
    return (left->kind == GS_INPUT && right->kind == GS_INPUT) ||
           strings_find(left->checking.in_place, right->name) >= 0 ||
           strings_find(right->checking.in_place, left->name) >= 0;
}

/* A specialized kernel counts on what the library refuses, so its launcher refuses that too. */
static Rows refusals_of(const View *view, const Plan *record) {
    Arena *arena = view->arena;
    const char *job = c_upper(arena, "", view->job->name);
    Arguments arguments = record->arguments;
    Rows lines = {0};
    EACH(own, arguments) {
        size_t at = POSITION(own, arguments);
        if (own->kind == GS_SCALAR && own->checking.fixed && !gs_is_real(own->type))
            add_line(arena, &lines,
                     "if (*(%1$s *)given[%2$zu] != (%1$s)%3$s) return %4$s_ERROR_VALUE;",
                     argument_c_type(own, true), at, expression_text(arena, &own->fill.low), job);
        if (!is_given_buffer(own))
            continue;
        add_line(arena, &lines,
                 "const uintptr_t start%1$zu = *(uintptr_t *)given[%1$zu], end%1$zu = start%1$zu + "
                 "(start%1$zu ? gs_count(math, %2$s) * gs_size_of(%3$s) : 0);",
                 at, expression_text(arena, &own->count), c_element(own));
        add_line(arena, &lines,
                 "if (end%1$zu > start%1$zu && start%1$zu %% %2$ld) return %3$s_ERROR_POINTER;", at,
                 own->align, job);
        for (size_t other = 0; other < at; other++)
            if (is_given_buffer(&arguments.items[other]) &&
                !may_overlap(own, &arguments.items[other]))
                add_line(arena, &lines,
                         "if (gs_max(start%1$zu, start%2$zu) < gs_min(end%1$zu, end%2$zu)) return "
                         "%3$s_ERROR_OVERLAP;",
                         at, other, job);
    }
    return lines;
}

static void define_source(View *view, const ShippedVariant *shipped) {
    Arena *arena = view->arena;
    const Unit *unit = shipped->record.units.items;
    const char *arch = unit->arch ? unit->arch : shipped->entry->gpu.arch;
    Pairs values = unit_macros(unit, arena);
    Rows macros = {0};
    Rows kernels = {0};
    Strings options = {0};
    if (strstr(shipped->text, "kernel_tuner"))
        pairs_set(&values, arena, "kernel_tuner", "1");
    EACH(value, values)
        m4_add_row(arena, &macros, M4_TEXT("macro", value->name), M4_TEXT("value", value->text));
    EACH(kernel, unit->kernels)
        add_line(arena, &kernels, "static constexpr auto gs_kernel%zu = %s;", kernels.count,
                 *kernel);
    strings_add(&options, arena,
                arena_format(arena, "-arch=%s", text_equal(arch, "host") ? "native" : arch));
    strings_add(&options, arena, arena_format(arena, "-I%s", path_folder(arena, unit->source)));
    EACH(folder, unit->include)
        strings_add(&options, arena, arena_format(arena, "-I%s", *folder));
    strings_extend(&options, arena, unit->flags);
    view_define(view, M4_TEXT("first_includes", shipped->first_includes),
                M4_TEXT("pragma_constants", source_pragma_constants(unit, shipped->text, arena)),
                M4_ROWS("macros", macros), M4_ROWS("kernels", kernels),
                M4_TEXT("options", text_join(arena, options, " ")), M4_TEXT("text", shipped->text));
}

bool view_source(View *view, const ShippedVariant *shipped, const char *launcher, Error *error) {
    Arena *arena = view->arena;
    const Plan *record = &shipped->record;
    Rows lines = shipped_is_specialized(shipped) ? refusals_of(view, record) : (Rows){0};
    Rows fills = {0};
    Rows steps = {0};
    if (plan_has_launcher(record))
        return fail(error, ERROR_INPUT,
                    "--cuda-source writes a launcher for a kernel, and %s has its own; compile its "
                    "source with the winner's parameters as macros, or use the library",
                    view->job->name);
    EACH(argument, record->arguments) {
        size_t at = POSITION(argument, record->arguments);
        if (argument_is(argument, GS_COMPOSED))
            return fail(error, ERROR_INPUT,
                        "--cuda-source cannot make '%s', which is a tensor map, a texture or a "
                        "struct that holds buffers; use the library instead",
                        argument->name);
        if (argument->kind == GS_DERIVED)
            add_line(arena, &lines, "const int64_t derived%zu = %s; // %s", at,
                     expression_text(arena, &argument->fill.low), argument->name);
        if (argument->zeroed)
            add_line(arena, &fills,
                     "if (void *start = *(void **)given[%zu]) cudaMemsetAsync(start, 0, %s * "
                     "gs_size_of(%s), stream);",
                     at, expression_text(arena, &argument->count), c_element(argument));
        if (argument->kind == GS_SCRATCH &&
            !add_scratch(arena, argument, at, &lines, &fills, error))
            return false;
    }
    EACH(step, record->steps)
        if (!add_step(view, record, step, &lines, &steps, error))
            return false;
    define_source(view, shipped);
    view_define(view, M4_TEXT("launcher", launcher), M4_TEXT("comment", c_comment(view, shipped)),
                M4_TEXT("accepts", expression_text(arena, record->accepts)),
                M4_TEXT("limits", c_limits(view, shipped)), M4_ROWS("preparations", lines),
                M4_ROWS("fills", fills), M4_ROWS("stride_limits", c_stride_limits(view, shipped)),
                M4_ROWS("steps", steps));
    return true;
}
