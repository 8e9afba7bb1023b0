#include "cli/artefact.h"

#include "base/file.h"
#include "emit/emit.h"

#include <string.h>

static void put_path(Buffer *out, const char *path) {
    for (const char *at = path; *at; at++) {
        if (strchr(" #$", *at))
            buffer_put(out, *at == '$' ? "$" : "\\");
        buffer_add(out, at, 1);
    }
}

static Strings inputs_of(Invocation *invocation, const Shipment *shipment) {
    Arena *arena = &invocation->arena;
    const Job *job = invocation->job;
    Pairs paths = {0};
    Strings inputs = {0};
    pairs_merge(&paths, arena, shipment->files);
    EACH(module, job->modules)
        pairs_set(&paths, arena, *module, "");
    EACH(parcel, shipment->parcels)
        EACH(argument, parcel->variant.plan.arguments)
            if (argument->fill.file)
                pairs_set(&paths, arena, argument->fill.file, "");
    strings_extend(
        &inputs, arena,
        STRINGS(path_absolute(arena, job->path), path_absolute(arena, invocation->lock_path)));
    EACH(path, paths)
        strings_add(&inputs, arena,
                    path_absolute(arena, path_join(arena, job->folder, path->name)));
    return inputs;
}

/* The target is written as --out gives it, because Make and Ninja match it by its spelling. */
static bool write_depfile(Invocation *invocation, const Shipment *shipment, Error *error) {
    Strings inputs = inputs_of(invocation, shipment);
    SCOPED_BUFFER(text);
    put_path(&text, arena_format(&invocation->arena, "%s/lib%s.a", invocation->folder,
                                 invocation->job->name));
    buffer_put(&text, ":");
    EACH(input, inputs) {
        buffer_put(&text, " \\\n  ");
        put_path(&text, *input);
    }
    EACH(input, inputs) { /* so that Make survives the removal of a header */
        buffer_put(&text, "\n");
        put_path(&text, *input);
        buffer_put(&text, ":");
    }
    buffer_put(&text, "\n");
    return file_write_text(invocation->options->depfile, text.data, error);
}

ShipmentOptions artefact_options(const Options *options) {
    return (ShipmentOptions){(size_t)GREATER(options->adaptive, 1), options->allow_rebuild,
                             options->cuda_source};
}

bool artefact_make(Invocation *invocation, LockEntries entries, Pairs *files, Error *error) {
    SCOPED(shipment_free) Shipment shipment = {0};
    const Options *options = invocation->options;
    if (!shipment_assemble(&shipment, invocation->job, &invocation->pool, entries,
                           artefact_options(options), error))
        return false;
    pairs_merge(files, &invocation->arena, shipment.files);
    return emit_artefact(&shipment, invocation->folder, error) &&
           (!options->depfile || write_depfile(invocation, &shipment, error));
}
