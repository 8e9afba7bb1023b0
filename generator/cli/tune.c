#include "cli/agenda.h"

static bool tune_job(Agenda *agenda, Error *error) {
    return agenda->invocation->options->config
               ? probe_configuration(agenda, error)
               : agenda_start(agenda, error) && agenda_tune(agenda, false, error);
}

static bool run_tune(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    SCOPED(agendas_close) Agendas agendas = {0};
    if (!options->config && (options->checks.count || options->size))
        return fail(error, ERROR_INPUT, "--check and --size go with --config");
    if (!project_open(&project, options, error) || !agendas_open(&agendas, &project, error))
        return false;
    if (options->slurm)
        return slurm_submit(project.jobs.items, error);
    EACH_JOB(invocation, project)
        if (!tune_job(agendas_turn(&agendas, invocation), error))
            return agendas_fail(&agendas, error);
    return agendas_finish(&agendas, error);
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
