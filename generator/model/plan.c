#include "model/plan.h"

#include <stdlib.h>
#include <string.h>

int arch_number(const char *arch) {
    return text_starts_with(arch, "sm_") ? (int)strtol(arch + strlen("sm_"), NULL, 10) : 0;
}

gs_fit arch_fit(const char *built, const char *present) {
    return gs_arch_fit(arch_number(built), text_ends_with(built, "a"), arch_number(present));
}

gs_type type_from_name(const char *name) {
    gs_type type = GS_I8;
    while (type < GS_F64 && !text_equal(name, gs_type_name(type)))
        type++;
    return type;
}

Role role_of(const json_t *argument) {
    Strings names =
        STRINGS("input", "output", "inout", "constant", "scratch", "scalar", "derived", "struct");
    return (Role)strings_find(names, json_text_at(argument, "role"));
}

gs_fill fill_from_json(const json_t *fill) {
    return (gs_fill){
        .kind = (gs_fill_kind)(strings_find(STRINGS("number", "random", "iota", "data"),
                                            json_text_at(fill, "kind")) +
                               1),
        .low = (gs_bits)json_integer_at(fill, "low"),
        .high = (gs_bits)json_integer_at(fill, "high"),
        .seed = (uint64_t)json_integer_at(fill, "seed"),
    };
}

static void place_value(Argument *argument, const json_t *scalar) {
    gs_bits bits = fill_from_json(json_object_get(scalar, "fill")).low;
    memcpy(argument->value + json_integer_at(scalar, "offset"), &bits,
           gs_size_of(type_from_name(json_text_at(scalar, "type"))));
}

static void read_argument(Argument *argument, const json_t *object) {
    *argument = (Argument){
        .name = json_text_at(object, "name"),
        .role = role_of(object),
        .type = type_from_name(json_text_at(object, "type")),
        .count = (size_t)json_integer_at(object, "count"),
        .align = (size_t)json_integer_at(object, "align"),
        .source = json_object_get(object, "fill"),
        .tolerance = {json_number_at(object, "rel"), json_number_at(object, "abs")},
    };
    argument->fill = fill_from_json(argument->source);
    argument->bytes = argument->count * gs_size_of(argument->type);
    if (argument->role == ROLE_SCALAR || argument->role == ROLE_DERIVED)
        place_value(argument, object);
    JSON_EACH(field, json_object_get(object, "fields"))
        place_value(argument, field);
}

static void read_extents(int64_t extents[3], const json_t *step, const char *key) {
    for (size_t axis = 0; axis < 3; axis++)
        extents[axis] = json_integer_value(json_array_get(json_object_get(step, key), axis));
}

static void read_step(Step *step, const json_t *object, const json_t *units) {
    *step = (Step){
        .unit = (size_t)json_integer_at(object, "unit"),
        .kernel = (size_t)json_integer_at(object, "kernel"),
        .shape = {.shared = json_integer_at(object, "shared"),
                  .cooperative = json_flag_at(object, "cooperative")},
    };
    step->name = json_string_value(json_array_get(
        json_object_get(json_array_get(units, step->unit), "kernels"), step->kernel));
    read_extents(step->shape.grid, object, "grid");
    read_extents(step->shape.block, object, "block");
    read_extents(step->shape.cluster, object, "cluster");
    JSON_EACH(index, json_object_get(object, "arguments"))
        step->arguments[step->argument_count++] = (size_t)json_integer_value(index);
}

void plan_from_json(Plan *plan, const json_t *object) {
    plan->argument_count = plan->step_count = 0;
    JSON_EACH(argument, json_object_get(object, "arguments"))
        read_argument(&plan->arguments[plan->argument_count++], argument);
    JSON_EACH(step, json_object_get(object, "steps"))
        read_step(&plan->steps[plan->step_count++], step, json_object_get(object, "units"));
}

void plan_note_shape(const Plan *plan, Result *result) {
    const gs_shape *shape = &plan->steps[0].shape;
    result->block_x = (double)shape->block[0];
    result->block_y = (double)shape->block[1];
    result->threads = result->block_x * result->block_y * (double)shape->block[2];
    result->blocks = (double)shape->grid[0] * (double)shape->grid[1] * (double)shape->grid[2];
}

char *unit_pragma_constants(Arena *arena, const json_t *unit, const char *text) {
    SCOPED_JSON *macros = json_object();
    SCOPED_BUFFER(constants);
    json_object_update(macros, json_object_get(unit, "parameters"));
    json_object_update(macros, json_object_get(unit, "defines"));
    for (const char *at = text; (at = strstr(at, "pragma unroll")); at++) {
        Strings words =
            text_split(arena, arena_copy(arena, at, strcspn(at, "\n")), " \t()?:+-*/%<>=!&|,");
        for (size_t i = 0; i < words.count; i++) {
            int64_t value = 0;
            if (text_to_integer(json_text_at(macros, words.items[i]), &value))
                buffer_format(&constants, "constexpr auto %s = %ld;\n", words.items[i], value);
            json_object_del(macros, words.items[i]);
        }
    }
    return buffer_finish(&constants, arena);
}

json_t *plan_fixed_arguments(const json_t *plan) {
    json_t *fixed = json_array();
    JSON_EACH(argument, json_object_get(plan, "arguments")) {
        Role role = role_of(argument);
        if (!json_flag_at(argument, "inline"))
            json_array_append(fixed, role == ROLE_SCRATCH || role == ROLE_DERIVED ? json_null()
                                                                                  : argument);
    }
    return fixed;
}
