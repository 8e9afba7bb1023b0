#include "report/report.h"

#include "base/file.h"
#include "cli/project.h"
#include "cli/runs.h"

#include <stdio.h>

static bool write_report(const Project *project, Invocation *invocation, Error *error) {
    Store *store = NULL;
    Runs runs = {0};
    bool shares_folder = project->name && project->jobs.count > 1;
    const char *path =
        arena_format(&invocation->arena, "%s/%s%sreport.html", invocation->folder,
                     shares_folder ? invocation->job->name : "", shares_folder ? "." : "");
    bool written = runs_of_job(invocation, &store, &runs, error) &&
                   report_write(invocation->job, store, runs, path, error);
    store_close(store);
    return written && puts(path) >= 0;
}

static bool run_report(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    if (!project_open(&project, options, error))
        return false;
    EACH_JOB(invocation, project)
        if (!write_report(&project, invocation, error))
            return false;
    return true;
}

const Subcommand command_report = {
    "report",
    "SCRIPT...",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_NAME,
    "Writes OUT/NAME/report.html from the stored results",
    "tuning/matadd.lua",
    run_report,
};
