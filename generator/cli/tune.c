#include "cli/tuning.h"

static bool runs_one(const Options *options) {
    return options->config || options->specialize;
}

static bool tune_job(JobTuning *tuning, Error *error) {
    return runs_one(tuning->invocation->options)
               ? probe_configuration(tuning, error)
               : tuning_start(tuning, error) && tuning_run(tuning, false, error);
}

static bool run_tune(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    SCOPED(project_tuning_close) ProjectTuning all = {0};
    if (!runs_one(options) && (options->checks.count || options->size))
        return fail(error, ERROR_INPUT, "--check and --size go with --config");
    if (!project_open(&project, options, error) || !project_tuning_open(&all, &project, error))
        return false;
    if (options->slurm)
        return slurm_submit(project.jobs.items, error);
    EACH_JOB(invocation, project)
        if (!tune_job(project_tuning_turn(&all, invocation), error))
            return project_tuning_fail(&all, error);
    return project_tuning_finish(&all, error);
}

const Subcommand command_tune = {
    "tune",
    "SCRIPT...",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_SEARCH | TAKES_TUNING |
        TAKES_JSON | TAKES_NAME | FOR_TUNE,
    "Searches, and updates this GPU's entries in the lock file",
    "tuning/matmul.lua --seconds 60",
    run_tune,
};
