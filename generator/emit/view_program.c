/* The executable: the job's arguments, and the counts and fills that it gives them by default. */
#include "emit/views.h"

enum { MAX_ITEMS = 256 };

/* The arguments, then the fields of the structs among them, each with its `owner` and full name. */
static json_t *items_of(const json_t *plan) {
    json_t *items = view_own_arguments(plan);
    SCOPED_JSON *own = json_copy(items);
    JSON_EACH(argument, own)
        JSON_EACH(field, json_object_get(argument, "fields")) {
            json_t *item = json_copy(field);
            json_object_set_new(item, "owner", json_integer((json_int_t)argument_index));
            json_object_set_new(
                item, "name",
                json_sprintf("%s.%s", json_text_at(argument, "name"), json_text_at(field, "name")));
            json_array_append_new(items, item);
        }
    return items;
}

static json_t *describe_items(const View *view, const json_t *items) {
    static const char *const kinds[] = {"GS_INPUT",  "GS_OUTPUT", "GS_INOUT",  "GS_CONSTANT",
                                        "GS_HIDDEN", "GS_SCALAR", "GS_HIDDEN", "GS_STRUCT"};
    json_t *described = json_array();
    JSON_EACH(item, items)
        json_array_append_new(
            described, json_pack("{ss ss ss sf sf sI sI}", "label",
                                 text_c_literal(view->arena, json_text_at(item, "name")), "kind",
                                 json_object_get(item, "owner") ? "GS_FIELD" : kinds[role_of(item)],
                                 "element", c_element(view->arena, item), "rel",
                                 json_number_at(item, "rel"), "abs", json_number_at(item, "abs"),
                                 "owner", (json_int_t)json_integer_at(item, "owner"), "offset",
                                 (json_int_t)json_integer_at(item, "offset")));
    return described;
}

static bool add_variant(const View *view, Blobs *blobs, const json_t *variant, json_t *variants,
                        Error *error) {
    Arena *arena = view->arena;
    const json_t *gpu = json_object_get(variant, "gpu");
    SCOPED_JSON *recorded = items_of(json_object_get(variant, "record"));
    SCOPED_JSON *plain = items_of(json_object_get(variant, "plan"));
    SCOPED_JSON *data = json_array();
    JSON_EACH(item, recorded) {
        const char *fill =
            blob_fill(blobs, arena, item,
                      json_integer_at(json_array_get(plain, item_index), "count"), false, error);
        if (!fill)
            return false;
        if (role_of(item) != ROLE_SCRATCH)
            json_array_append_new(
                data, json_pack("{sI ss ss}", "position", (json_int_t)item_index, "count",
                                c_number(arena, json_object_get(item, "count")), "fill", fill));
    }
    const char *facts = arena_format(arena, "%ld, %ld, %ld, %ld", json_integer_at(gpu, "sm_count"),
                                     json_integer_at(gpu, "max_threads_per_block"),
                                     json_integer_at(gpu, "max_shared_per_block"),
                                     json_integer_at(gpu, "l2_bytes"));
    return json_array_append_new(variants, json_pack("{sI ss ss sO}", "number",
                                                     (json_int_t)json_array_size(variants),
                                                     "comment", c_comment(view, variant), "facts",
                                                     facts, "data", data)) == 0;
}

static json_t *summary_of(const View *view) {
    Arena *arena = view->arena;
    const Job *job = view->job;
    json_t *lines = json_array();
    const char *sizes =
        job->accepts ? "the tuned sizes and those that the script accepts" : "the tuned sizes only";
    view_add_line(lines, "%s",
                  text_c_literal(arena, arena_format(arena, "%s, made by Gridsmith, runs %s.\n",
                                                     job->name, sizes)));
    if (json_flag_at(view->data, "host"))
        view_add_line(lines, "\"It was built for the host device: it runs on the CPU, and its "
                             "times are CPU times.\\n\"");
    if (text_equal(job->reference, "baseline"))
        view_add_line(lines, "\"Its variants were compared with the baseline's output only.\\n\"");
    if (json_flag_at(view->shipment, "adaptive"))
        view_add_line(lines,
                      "\"It tries the runners-up at run time, and settles on the quickest.\\n\"");
    JSON_EACH(variant, json_object_get(view->shipment, "variants"))
        view_add_line(lines, "\"  %s, %g ms%s%s\\n\"", c_comment(view, variant),
                      json_number_at(variant, "time_ms"),
                      json_integer_at(variant, "rank") ? " (runner-up)" : "",
                      json_flag_at(variant, "rebuilt")
                          ? " (rebuilt: this is not the binary that was timed)"
                          : "");
    return lines;
}

bool view_program(View *view, Blobs *blobs, Error *error) {
    Arena *arena = view->arena;
    const json_t *shipped = json_object_get(view->shipment, "variants");
    SCOPED_JSON *items = items_of(json_object_get(json_array_get(shipped, 0), "plan"));
    SCOPED_JSON *variants = json_array();
    const char *timer =
        blob_of_hash(blobs, arena, "timer", json_text_at(view->shipment, "timer"), error);
    if (json_array_size(items) > MAX_ITEMS)
        return fail(error, ERROR_INPUT,
                    "%s: the arguments and the fields of structs come to more than %d",
                    view->job->path, MAX_ITEMS);
    JSON_EACH(variant, shipped)
        if (!timer || !add_variant(view, blobs, variant, variants, error))
            return false;
    Strings names = {0};
    JSON_EACH(name, view->job->size_names)
        strings_add(&names, arena, text_c_literal(arena, json_string_value(name)));
    view_set(view, "size_names", names.count ? text_join(arena, names, ", ") : "NULL");
    view_set(view, "first_size", c_size(view, json_array_get(view->job->sizes, 0)));
    view_set(view, "timer", timer);
    return json_object_update_new(
               view->data,
               json_pack("{so sO so sb sb sb}", "items", describe_items(view, items), "variants",
                         variants, "summary", summary_of(view), "flush", view->job->flush,
                         "has_init", json_object_get(view->shipment, "init") != NULL,
                         "has_reference", json_object_get(view->shipment, "verify") != NULL)) == 0;
}
