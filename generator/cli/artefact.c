#include "cli/artefact.h"

#include "base/file.h"
#include "emit/emit.h"
#include "emit/way_back.h"

#include <stdio.h>

ShipmentOptions artefact_options(const Options *options) {
    return (ShipmentOptions){(size_t)GREATER(options->adaptive, 1), options->allow_rebuild,
                             options->cuda_source, options->shared, options->python};
}

static void free_bundle(Bundle *bundle) {
    EACH(shipment, bundle->shipments)
        shipment_free(shipment);
}

bool artefact_make(Project *project, Error *error) {
    SCOPED(free_bundle) Bundle bundle = {project->name};
    EACH_JOB(invocation, *project) {
        Shipment *shipment = LIST_ADD(&project->arena, &bundle.shipments);
        if (!shipment_assemble(shipment, invocation->job, &project->pool, invocation->shipped,
                               artefact_options(project->options), error))
            return false;
        pairs_merge(&invocation->shipped_files, &invocation->arena, shipment->files);
        if (invocation->job->captured && !invocation->job->group)
            invocation->way_back =
                way_back_text(&bundle, shipment, invocation->folder, &invocation->arena);
    }
    return emit_artefact(&bundle, project->jobs.items->folder, error) &&
           (!project->options->depfile || depfile_write(project, &bundle, error));
}

const char *artefact_make_alone(Invocation *invocation, const LockEntry *entry, bool allow_rebuild,
                                Error *error) {
    SCOPED(shipment_free) Shipment shipment = {0};
    Job job = *invocation->job;
    job.main = NULL;
    job.group = NULL;
    const char *folder = folder_temporary(&invocation->arena, job.cache, error);
    if (folder &&
        shipment_assemble(&shipment, &job, invocation->pool, (LockEntries){(LockEntry *)entry, 1},
                          (ShipmentOptions){1, allow_rebuild}, error) &&
        emit_artefact(&(Bundle){job.name, {&shipment, 1}}, folder, error))
        return path_join(&invocation->arena, folder, job.name);
    if (folder)
        folder_remove(folder);
    return NULL;
}

void artefact_add_command(Strings *argv, const char *program, Size size, Arena *arena) {
    strings_add(argv, arena, program);
    EACH(extent, size)
        strings_add(argv, arena, arena_format(arena, "--%s=%ld", extent->name, extent->value));
}

void artefact_announce(const Project *project, const char *state) {
    const Invocation *first = project->jobs.items;
    const char *wheel = project->options->python ? ", and a wheel" : "";
    size_t count = project_public_names(project);
    if (count == 1)
        printf("%s %s/%s, with its library and header%s\n", state, first->folder,
               job_public_name(first->job), wheel);
    else
        printf("%s %s/lib%s.a, with its header and %zu executables%s\n", state, first->folder,
               project->name, count, wheel);
    EACH(invocation, project->jobs)
        if (invocation->way_back)
            fputs(invocation->way_back, stdout);
}
