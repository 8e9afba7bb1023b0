/* The variants of the library: their binaries, and their plans as C. */
#include "emit/views.h"

typedef struct {
    View *view;
    Arena *arena;
    Blobs *blobs;
    Rows images;
    Strings image_keys;
    Rows variants;
} Library;

static bool add_constants(const Library *library, const ShippedVariant *shipped, size_t unit,
                          Rows *constants, Error *error) {
    Arena *arena = library->arena;
    const Plan *plan = &shipped->variant.plan;
    const char **name =
        variant_image(&shipped->variant, unit)->names.items + plan->units.items[unit].kernels.count;
    EACH(argument, plan->arguments) {
        if (argument->kind != GS_CONSTANT)
            continue;
        const char *fill =
            blob_fill(library->blobs, arena, argument, argument->count.number, true, error);
        if (!fill)
            return false;
        m4_add_row(arena, constants, M4_TEXT("lowered", text_c_literal(arena, *name++)),
                   M4_TEXT("element", c_element(argument)),
                   M4_NUMBER("count", argument->count.number), M4_TEXT("fill", fill));
    }
    return true;
}

/* The image's number, or -1 on failure. */
static int image_of(Library *library, const ShippedVariant *shipped, size_t unit, Error *error) {
    Arena *arena = library->arena;
    const Image *image = variant_image(&shipped->variant, unit);
    const Image *portable = variant_image(&shipped->portable, unit);
    Rows constants = {0};
    const char *binary = NULL;
    const char *ptx = NULL;
    if (!add_constants(library, shipped, unit, &constants, error) ||
        !(binary = blob_of_image(library->blobs, arena, "binary", image, error)) ||
        !(ptx = blob_of_image(library->blobs, arena, "ptx", portable, error)))
        return -1;
    const char *key =
        arena_format(arena, "%s %s", image->hash.hex, typed_digest(TYPED(as_rows, &constants)).hex);
    if (strings_find(library->image_keys, key) < 0) {
        m4_add_row(arena, &library->images, M4_NUMBER("number", library->image_keys.count),
                   M4_TEXT("binary", binary), M4_TEXT("ptx", ptx), M4_FLAG("hosted", image->hosted),
                   M4_FLAG("has_constants", constants.count > 0),
                   M4_ROWS("image_constants", constants));
        strings_add(&library->image_keys, arena, key);
    }
    return strings_find(library->image_keys, key);
}

static uint64_t in_place_bits(const Argument *output, Arguments arguments) {
    uint64_t bits = 0;
    EACH(input, arguments)
        if (strings_find(output->checking.in_place, input->name) >= 0)
            bits |= 1ULL << POSITION(input, arguments);
    return bits;
}

static void add_arguments(Arena *arena, const Plan *record, Rows *described, Rows *assignments) {
    size_t numbers = 0;
    EACH(argument, record->arguments) {
        size_t position = POSITION(argument, record->arguments);
        bool in_memory = argument_is(argument, GS_IN_MEMORY);
        bool filled = argument_is_filled(argument);
        add_line(arena, described, "{%s, %s, %ld, %s, %s, %zu, %#lx, %s}, /* %s */",
                 c_kind(arena, argument), c_element(argument), argument->align,
                 filled ? "true" : "false", plan_prepares(record, position) ? "true" : "false",
                 numbers, in_place_bits(argument, record->arguments),
                 argument->optional ? "true" : "false", argument->name);
        EACH(number, argument->numbers)
            add_line(arena, assignments, "plan->numbers[%zu] = %s; /* %s */", numbers++,
                     expression_text(arena, number), argument->name);
        if (in_memory)
            add_line(arena, assignments, "plan->counts[%zu] = gs_count(math, %s); /* %s */",
                     position, expression_text(arena, &argument->count), argument->name);
        if (filled || argument->kind == GS_DERIVED)
            add_line(arena, assignments, "plan->bits[%zu] = %s; /* %s */", position,
                     expression_text(arena, &argument->fill.low), argument->name);
    }
}

/* It gives even the members that are 0, or the compiler would clear the whole struct first, at a
 * quarter of the cost of a choice. */
static void add_shape(Arena *arena, const Step *step, size_t number, Rows *lines) {
    add_line(arena, lines, "plan->shapes[%zu] = (gs_shape){", number);
    add_line(arena, lines, "    .grid = {%s},", c_extents(arena, step->grid));
    add_line(arena, lines, "    .block = {%s},", c_extents(arena, step->block));
    add_line(arena, lines, "    .cluster = {%s},", c_extents(arena, step->cluster));
    add_line(arena, lines, "    .shared = %s,", expression_text(arena, &step->shared));
    add_line(arena, lines, "    .cooperative = %s,", step->cooperative ? "true" : "false");
    add_line(arena, lines, "    .dependent = %s,", step->dependent ? "true" : "false");
    add_line(arena, lines, "};");
}

static bool add_steps(Library *library, const ShippedVariant *shipped, Rows *steps,
                      Rows *assignments, Error *error) {
    Arena *arena = library->arena;
    EACH(step, shipped->record.steps) {
        const char *lowered =
            variant_image(&shipped->variant, step->unit)->names.items[step->kernel];
        int image = image_of(library, shipped, step->unit, error);
        Strings positions = {0};
        if (image < 0)
            return false;
        EACH(position, step->arguments)
            strings_add(&positions, arena, arena_format(arena, "%zu", *position));
        add_shape(arena, step, steps->count, assignments);
        add_line(arena, steps, "{gs_enqueue_%s, %d, %s, %zu, {%s}, %s},",
                 step->kind == STEP_LAUNCHER ? "launcher" : "kernel", image,
                 text_c_literal(arena, lowered), positions.count,
                 positions.count ? text_join(arena, positions, ", ") : "0",
                 step->prepares ? "true" : "false");
    }
    return true;
}

/* A length that follows the GPU must be free to grow on a larger one, as far as 31 bits reach. */
static const char *within_lengths(Arena *arena, const ShippedVariant *shipped) {
    Strings terms = {0};
    EACH(argument, shipped->record.arguments) {
        int64_t most = size_get(shipped->ranked->range.lengths, argument->name);
        if (most < 0 || argument->strided.count || !argument_is(argument, GS_IN_MEMORY) ||
            argument->count.op == OP_NUMBER)
            continue;
        if (expression_reads_gpu(&argument->count))
            most = GREATER(most, INT32_MAX / (int64_t)gs_size_of(argument->type));
        strings_add(&terms, arena,
                    arena_format(arena, "plan->counts[%zu] <= %ld",
                                 POSITION(argument, shipped->record.arguments), most));
    }
    return terms.count ? text_join(arena, terms, " && ") : "true";
}

static void add_fixed(Arena *arena, Rows *fixed, size_t position, int64_t offset,
                      const Argument *scalar) {
    if (scalar->checking.fixed)
        m4_add_row(arena, fixed, M4_NUMBER("position", position), M4_NUMBER("offset", offset),
                   M4_TEXT("element", c_element(scalar)),
                   M4_TEXT("bits", expression_text(arena, &scalar->fill.low)),
                   M4_TEXT("label", scalar->name));
}

/* The scalars that have only one value. */
static Rows fixed_scalars(Arena *arena, const Plan *record) {
    Rows fixed = {0};
    EACH(argument, record->arguments) {
        add_fixed(arena, &fixed, POSITION(argument, record->arguments), 0, argument);
        EACH(member, argument->members)
            add_fixed(arena, &fixed, POSITION(argument, record->arguments), member->offset,
                      &member->argument);
    }
    return fixed;
}

static bool add_variant(Library *library, const ShippedVariant *shipped, Error *error) {
    Arena *arena = library->arena;
    const View *view = library->view;
    const char *required = plan_required_arch(&shipped->record);
    const char *arch = required && !view_is_host(view) ? required : shipped->entry->gpu.arch;
    Rows arguments = {0};
    Rows steps = {0};
    Rows assignments = {0};
    Rows rule = {0};
    Rows fixed = fixed_scalars(arena, &shipped->record);
    add_arguments(arena, &shipped->record, &arguments, &assignments);
    if (!add_steps(library, shipped, &steps, &assignments, error))
        return false;
    if (shipped->entry->dispatch && !shipped->is_reserve && !shipped_is_specialized(shipped))
        rule = c_rule(arena, &shipped->entry->dispatch->rule);
    m4_add_row(
        arena, &library->variants, M4_NUMBER("number", POSITION(shipped, view->shipment->variants)),
        M4_TEXT("comment", c_comment(view, shipped)),
        M4_TEXT("accepts", expression_text(arena, shipped->record.accepts)),
        M4_ROWS("assignments", assignments), M4_ROWS("arguments", arguments),
        M4_NUMBER("argument_count", arguments.count), M4_ROWS("steps", steps),
        M4_NUMBER("step_count", steps.count),
        M4_TEXT("config", text_c_literal(arena, c_config(view, shipped))),
        M4_TEXT("gpu", text_c_literal(arena, shipped->entry->gpu.name)),
        M4_NUMBER("arch", arch_number(arch)), M4_FLAG("exact", text_ends_with(arch, "a")),
        M4_TEXT("size", c_size(view, shipped_size(shipped))),
        M4_REAL("time_ms", shipped->ranked->time_ms), M4_FLAG("rebuilt", shipped->rebuilt),
        M4_NUMBER("rank", shipped->rank), M4_TEXT("limits", c_limits(view, shipped)),
        M4_TEXT("within_lengths", within_lengths(arena, shipped)), M4_ROWS("fixed", fixed),
        M4_ROWS("stride_limits", c_stride_limits(view, shipped)),
        M4_FLAG("has_fixed", fixed.count > 0), M4_FLAG("reserve", shipped->is_reserve),
        M4_NUMBER("preferred", shipped->preferred),
        M4_TEXT("specialization",
                text_c_literal(arena, specialization_text(shipped->variant.config.special, arena))),
        M4_FLAG("has_rule", rule.count > 0), M4_ROWS("rule", rule));
    return true;
}

/* `zeroed` has a bit for each size that is 0. The others are as they were tuned. */
static bool writes_nothing_at(const View *view, size_t zeroed) {
    SCOPED(variant_free) Variant variant = {0};
    const ShippedVariant *first = view->shipment->variants.items;
    Size size = {0};
    EACH(name, view->job->size_names)
        *LIST_ADD(view->arena, &size) =
            (Extent){*name, zeroed >> POSITION(name, view->job->size_names) & 1
                                ? 0
                                : GREATER(size_get(shipped_size(first), *name), 1)};
    return variant_plan(&variant, view->job, &first->variant.config,
                        (Place){size, &first->entry->gpu}, &(Error){0}) &&
           !plan_writes(&variant.plan);
}

/* The sizes that leave nothing to write when they are 0, each alone or all together, as C. */
static const char *emptiness(const View *view) {
    Arena *arena = view->arena;
    size_t count = view->job->size_names.count;
    Strings zeros = {0};
    Strings terms = {0};
    for (size_t i = 0; i < count; i++) {
        strings_add(&zeros, arena, arena_format(arena, "size[%zu] == 0", i));
        if (writes_nothing_at(view, (size_t)1 << i))
            strings_add(&terms, arena, zeros.items[i]);
    }
    if (terms.count)
        return text_join(arena, terms, " || ");
    return count && writes_nothing_at(view, SIZE_MAX) ? text_join(arena, zeros, " && ") : "false";
}

/* All of it is names and numbers, which need no quoting in C or in CSV. */
static const char *census_of(const View *view) {
    SCOPED_BUFFER(header);
    SCOPED_BUFFER(values);
    const Job *job = view->job;
    Parameters axes = job->group ? job->group->axes : (Parameters){0};
    EACH(axis, axes) {
        buffer_format(&header, "%s,", axis->name);
        buffer_format(&values, "%s,",
                      value_text(view->arena, settings_get(job->group->chosen, axis->name)));
    }
    EACH(name, job->size_names)
        buffer_format(&header, "%s,", *name);
    return arena_format(view->arena, "\"%s\", \"%sweight\", \"%s\"", job_public_name(job),
                        buffer_text(&header), buffer_text(&values));
}

bool view_library(View *view, Blobs *blobs, Error *error) {
    Library library = {view, view->arena, blobs};
    EACH(shipped, view->shipment->variants)
        if (!add_variant(&library, shipped, error))
            return false;
    Digest identity = DIGEST(typed_digest(TYPED(as_rows, &library.variants)).hex,
                             typed_digest(TYPED(as_rows, &library.images)).hex);
    view_define(view, M4_TEXT("identity", arena_text(view->arena, identity.hex)),
                M4_ROWS("variants", library.variants), M4_ROWS("images", library.images),
                M4_TEXT("own", arena_format(view->arena, "gs_job_%s", view->job->name)),
                M4_TEXT("emptiness", emptiness(view)), M4_TEXT("census", census_of(view)),
                M4_NUMBER("least_cuda", view->shipment->least_cuda));
    return true;
}
