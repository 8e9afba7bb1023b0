#include "cli/artefact.h"

#include "emit/emit.h"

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
    }
    return emit_artefact(&bundle, project->jobs.items->folder, error) &&
           (!project->options->depfile || depfile_write(project, &bundle, error));
}

void artefact_announce(const Project *project, const char *state) {
    const Invocation *first = project->jobs.items;
    const char *wheel = project->options->python ? ", and a wheel" : "";
    if (project->jobs.count == 1)
        printf("%s %s/%s, with its library and header%s\n", state, first->folder, first->job->name,
               wheel);
    else
        printf("%s %s/lib%s.a, with its header and %zu executables%s\n", state, first->folder,
               project->name, project->jobs.count, wheel);
}
