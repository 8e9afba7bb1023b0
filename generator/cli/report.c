#include "report/report.h"

#include "base/file.h"
#include "cli/invocation.h"

#include <stdio.h>

static bool run_report(const Options *options, Error *error) {
    SCOPED(invocation_close) Invocation invocation = {0};
    Store *store = NULL;
    Runs runs = {0};
    if (!invocation_open(&invocation, options, error))
        return false;
    const char *path = path_join(&invocation.arena, invocation.folder, "report.html");
    bool written = invocation_runs(&invocation, &store, &runs, error) &&
                   report_write(invocation.job, store, runs, path, error);
    store_close(store);
    return written && puts(path) >= 0;
}

const Subcommand command_report = {
    "report",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE,
    "Writes OUT/NAME/report.html from the stored results",
    "tuning/matadd.lua",
    run_report,
};
