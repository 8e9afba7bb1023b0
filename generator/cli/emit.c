#include "cli/artefact.h"

#include <stdio.h>

static bool run_emit(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    if (!project_open(&project, options, error) || !project_read_lock(&project, error))
        return false;
    SCOPED_JSON *entries = project_entries(&project);
    JSON_EACH(entry, entries)
        if (!project_require_fresh(&project, entry, error))
            return false;
    if (!project_require_sizes(&project, entries, error) ||
        !artefact_make(&project, entries, NULL, error))
        return false;
    SCOPED_JSON *made =
        json_pack("{ss so}", "job", project.job->name, "folder", json_from_text(project.folder));
    if (options->json)
        print_json(made);
    else
        printf("built %s/%s, with its library and header\n", project.folder, project.job->name);
    return true;
}

const Subcommand command_emit = {
    "emit",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_EMITTING | TAKES_JSON,
    "Builds the executable and the library from the lock file; needs no GPU",
    "tuning/matadd.lua --out build",
    run_emit,
};
