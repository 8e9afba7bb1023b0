#include "cli/artefact.h"

#include "base/file.h"
#include "emit/emit.h"
#include "tune/shipment.h"

#include <string.h>

static void put_path(Buffer *out, Arena *arena, const char *path) {
    for (const char *at = path_absolute(arena, path); *at; at++) {
        if (strchr(" #$", *at))
            buffer_put(out, *at == '$' ? "$" : "\\");
        buffer_add(out, at, 1);
    }
}

static Strings inputs_of(Project *project, const json_t *shipment) {
    Arena *arena = &project->arena;
    SCOPED_JSON *paths = json_copy(json_object_get(shipment, "files"));
    JSON_EACH(module, script_modules(project->script))
        json_object_set(paths, json_string_value(module), json_true());
    JSON_EACH(variant, json_object_get(shipment, "variants"))
        JSON_EACH(argument, json_object_get(json_object_get(variant, "plan"), "arguments"))
            json_object_set(
                paths,
                json_string_value(json_object_get(json_object_get(argument, "fill"), "file")),
                json_true());
    Strings inputs = {0};
    strings_extend(&inputs, arena, STRINGS(project->job->path, project->lock_path));
    JSON_EACH_KEY(path, paths)
        strings_add(&inputs, arena, path_join(arena, project->job->folder, path));
    return inputs;
}

/* The target is written as --out gives it, because Make and Ninja match it by its spelling. */
static bool write_depfile(Project *project, const json_t *shipment, Error *error) {
    Arena *arena = &project->arena;
    Strings inputs = inputs_of(project, shipment);
    SCOPED_BUFFER(text);
    Strings target = text_split(
        arena, arena_format(arena, "%s/lib%s.a", project->folder, project->job->name), " ");
    buffer_format(&text, "%s:", text_join(arena, target, "\\ "));
    for (size_t i = 0; i < inputs.count; i++) {
        buffer_put(&text, " \\\n  ");
        put_path(&text, arena, inputs.items[i]);
    }
    for (size_t i = 0; i < inputs.count; i++) { /* so that Make survives the removal of a header */
        buffer_put(&text, "\n");
        put_path(&text, arena, inputs.items[i]);
        buffer_put(&text, ":");
    }
    buffer_put(&text, "\n");
    return file_write_text(project->options->depfile, text.data, error);
}

bool artefact_make(Project *project, const json_t *entries, json_t *files, Error *error) {
    const Options *options = project->options;
    ShipmentOptions chosen = {(size_t)GREATER(options->adaptive, 1), options->allow_rebuild,
                              options->cuda_source};
    SCOPED_JSON *shipment = shipment_assemble(project->job, &project->pool, entries, chosen, error);
    json_object_update(files, json_object_get(shipment, "files"));
    return shipment && emit_artefact(project->job, shipment, project->folder, error) &&
           (!options->depfile || write_depfile(project, shipment, error));
}
