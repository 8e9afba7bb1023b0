#include "report/report.h"

#include "base/file.h"
#include "cli/project.h"

#include <stdio.h>

static bool complete(const Project *project, Store *store, json_t *run, Error *error) {
    json_t *work = job_work(project->job, json_object_get(run, "size"), error);
    json_object_set_new(run, "work", work);
    json_object_set_new(run, "results", store_series(store, json_text_at(run, "series")));
    return work != NULL;
}

static bool run_report(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    Store *store = NULL;
    SCOPED_JSON *runs =
        project_open(&project, options, error) ? project_runs(&project, &store, error) : NULL;
    bool read = runs != NULL;
    JSON_EACH(run, runs)
        read = read && complete(&project, store, run, error);
    store_close(store);
    const char *path = read ? path_join(&project.arena, project.folder, "report.html") : NULL;
    return path && report_write(project.job, runs, path, error) && puts(path) >= 0;
}

const Subcommand command_report = {
    "report",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE,
    "Writes OUT/NAME/report.html from the stored results",
    "tuning/matadd.lua",
    run_report,
};
