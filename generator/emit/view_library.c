/* The variants of the library: their binaries, and their plans as C. */
#include "emit/views.h"

typedef struct {
    View *view;
    Blobs *blobs;
    json_t *images;
    json_t *numbers; /* of the images, by hash */
} Library;

static json_t *constants_of(const Library *library, const json_t *variant, size_t unit,
                            Error *error) {
    Arena *arena = library->view->arena;
    const json_t *plan = json_object_get(variant, "plan");
    const json_t *names =
        json_object_get(json_array_get(json_object_get(variant, "binaries"), unit), "names");
    size_t name = json_array_size(
        json_object_get(json_array_get(json_object_get(plan, "units"), unit), "kernels"));
    SCOPED_JSON *constants = json_array();
    JSON_EACH(argument, json_object_get(plan, "arguments")) {
        if (role_of(argument) != ROLE_CONSTANT)
            continue;
        const char *fill = blob_fill(library->blobs, arena, argument,
                                     json_integer_at(argument, "count"), true, error);
        if (!fill)
            return NULL;
        json_array_append_new(
            constants,
            json_pack("{ss ss sO ss}", "lowered",
                      text_c_literal(arena, json_string_value(json_array_get(names, name++))),
                      "element", c_element(arena, argument), "count",
                      json_object_get(argument, "count"), "fill", fill));
    }
    return json_incref(constants);
}

/* The image's number, or -1 on failure. */
static json_int_t image_of(const Library *library, const json_t *variant, size_t unit,
                           Error *error) {
    Arena *arena = library->view->arena;
    const char *hash =
        json_text_at(json_array_get(json_object_get(variant, "binaries"), unit), "hash");
    SCOPED_JSON *constants = constants_of(library, variant, unit, error);
    const char *binary =
        constants ? blob_of_hash(library->blobs, arena, "binary", hash, error) : NULL;
    const char *ptx =
        binary
            ? blob_of_hash(library->blobs, arena, "ptx",
                           json_string_value(json_array_get(json_object_get(variant, "ptx"), unit)),
                           error)
            : NULL;
    if (!ptx)
        return -1;
    Digest key = DIGEST(hash, json_digest(constants).hex);
    if (!json_object_get(library->numbers, key.hex)) {
        json_int_t number = (json_int_t)json_array_size(library->images);
        json_object_set_new(library->numbers, key.hex, json_integer(number));
        json_array_append_new(library->images,
                              json_pack("{sI ss ss sb sO}", "number", number, "binary", binary,
                                        "ptx", ptx, "has_constants", json_array_size(constants) > 0,
                                        "image_constants", constants));
    }
    return json_integer_at(library->numbers, key.hex);
}

static const char *role_name(const json_t *argument) {
    switch (role_of(argument)) {
    case ROLE_CONSTANT:
        return "GS_UNUSED";
    case ROLE_SCRATCH:
        return json_object_get(argument, "fill") ? "GS_FILLED_SCRATCH" : "GS_SCRATCH";
    case ROLE_DERIVED:
        return "GS_DERIVED";
    default:
        return role_is_value(role_of(argument)) ? "GS_VALUE" : "GS_BUFFER";
    }
}

static void add_arguments(Arena *arena, const json_t *record, json_t *described,
                          json_t *assignments) {
    JSON_EACH(argument, json_object_get(record, "arguments")) {
        Role role = role_of(argument);
        const char *name = json_text_at(argument, "name");
        const json_t *fill = json_object_get(argument, "fill");
        bool is_buffer = !role_is_value(role) && role != ROLE_CONSTANT;
        json_array_append_new(
            described, json_pack("{ss ss sI ss}", "role", role_name(argument), "element",
                                 c_element(arena, argument), "align",
                                 (json_int_t)(is_buffer ? json_integer_at(argument, "align") : 0),
                                 "label", name));
        if (is_buffer)
            view_add_line(assignments, "plan->counts[%zu] = gs_count(math, %s); /* %s */",
                          argument_index, c_number(arena, json_object_get(argument, "count")),
                          name);
        if (role == ROLE_DERIVED || (role == ROLE_SCRATCH && fill))
            view_add_line(assignments, "plan->bits[%zu] = %s; /* %s */", argument_index,
                          c_number(arena, json_object_get(fill, "low")), name);
    }
}

static bool add_steps(const Library *library, const json_t *variant, json_t *steps,
                      json_t *assignments, Error *error) {
    Arena *arena = library->view->arena;
    JSON_EACH(step, json_object_get(json_object_get(variant, "record"), "steps")) {
        size_t unit = (size_t)json_integer_at(step, "unit");
        const json_t *names =
            json_object_get(json_array_get(json_object_get(variant, "binaries"), unit), "names");
        const char *lowered =
            json_string_value(json_array_get(names, (size_t)json_integer_at(step, "kernel")));
        size_t count = json_array_size(json_object_get(step, "arguments"));
        json_int_t image = image_of(library, variant, unit, error);
        if (image < 0)
            return false;
        json_array_append_new(steps, json_pack("{sI ss sI ss}", "image", image, "lowered",
                                               text_c_literal(arena, lowered), "count",
                                               (json_int_t)count, "positions",
                                               count ? c_extents(arena, step, "arguments") : "0"));
        view_add_line(assignments, "plan->shapes[%zu] = (gs_shape){", step_index);
        view_add_line(assignments, "    .grid = {%s},", c_extents(arena, step, "grid"));
        view_add_line(assignments, "    .block = {%s},", c_extents(arena, step, "block"));
        if (!text_equal(c_extents(arena, step, "cluster"), "0, 0, 0"))
            view_add_line(assignments, "    .cluster = {%s},", c_extents(arena, step, "cluster"));
        if (!text_equal(c_number(arena, json_object_get(step, "shared")), "0"))
            view_add_line(assignments, "    .shared = %s,",
                          c_number(arena, json_object_get(step, "shared")));
        if (json_flag_at(step, "cooperative"))
            view_add_line(assignments, "    .cooperative = true,");
        view_add_line(assignments, "};");
    }
    return true;
}

static bool add_variant(const Library *library, const json_t *variant, json_t *variants,
                        Error *error) {
    Arena *arena = library->view->arena;
    const json_t *record = json_object_get(variant, "record");
    const json_t *gpu = json_object_get(variant, "gpu");
    const char *required =
        json_text_at(json_array_get(json_object_get(record, "units"), 0), "arch");
    const char *arch = required[0] && !json_flag_at(library->view->data, "host")
                           ? required
                           : json_text_at(gpu, "arch");
    SCOPED_JSON *arguments = json_array();
    SCOPED_JSON *steps = json_array();
    SCOPED_JSON *assignments = json_array();
    add_arguments(arena, record, arguments, assignments);
    if (!add_steps(library, variant, steps, assignments, error))
        return false;
    json_t *item =
        json_pack("{sI ss sO sO sO sI sO sI}", "number", (json_int_t)json_array_size(variants),
                  "comment", c_comment(library->view, variant), "accepts",
                  json_object_get(record, "accepts"), "assignments", assignments, "arguments",
                  arguments, "argument_count", (json_int_t)json_array_size(arguments), "steps",
                  steps, "step_count", (json_int_t)json_array_size(steps));
    json_object_update_new(
        item,
        json_pack("{ss ss si sb ss sO sO sO}", "config",
                  text_c_literal(arena, json_pairs(arena, json_object_get(variant, "config"))),
                  "gpu", text_c_literal(arena, json_text_at(gpu, "name")), "arch",
                  arch_number(arch), "exact", text_ends_with(arch, "a"), "size",
                  c_size(library->view, json_object_get(variant, "size")), "time_ms",
                  json_object_get(variant, "time_ms"), "rebuilt",
                  json_object_get(variant, "rebuilt"), "rank", json_object_get(variant, "rank")));
    return json_array_append_new(variants, item) == 0;
}

bool view_library(View *view, Blobs *blobs, Error *error) {
    SCOPED_JSON *variants = json_array();
    SCOPED_JSON *images = json_array();
    SCOPED_JSON *numbers = json_object();
    Library library = {view, blobs, images, numbers};
    JSON_EACH(variant, json_object_get(view->shipment, "variants"))
        if (!add_variant(&library, variant, variants, error))
            return false;
    view_set(view, "identity", DIGEST(json_digest(variants).hex, json_digest(images).hex).hex);
    return json_object_update_new(
               view->data, json_pack("{sO sO sb}", "variants", variants, "images", images,
                                     "adaptive", json_flag_at(view->shipment, "adaptive"))) == 0;
}
