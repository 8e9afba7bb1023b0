#include "cli/artefact.h"

static bool run_emit(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    if (!project_open(&project, options, error) || !project_require_name(&project, error))
        return false;
    EACH_JOB(invocation, project)
        if (!invocation_read_lock(invocation, error) ||
            !invocation_fresh_entries(invocation, &invocation->shipped, error))
            return false;
    if (!artefact_make(&project, error))
        return false;
    Pairs made = {(Pair[]){{"job", project.name}, {"folder", project.jobs.items->folder}}, 2};
    if (options->json)
        print_json(TYPED(as_pairs, &made));
    else
        artefact_announce(&project, "built");
    return true;
}

const Subcommand command_emit = {
    "emit",
    "SCRIPT...",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_EMITTING | TAKES_NAME |
        TAKES_JSON,
    "Builds the executable and the library from the lock file; needs no GPU",
    "tuning/ops.lua --python",
    run_emit,
};
