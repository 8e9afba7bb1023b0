#include "cli/agenda.h"

static bool run_tune(const Options *options, Error *error) {
    SCOPED(invocation_close) Invocation invocation = {0};
    SCOPED(agenda_close) Agenda agenda = {0};
    if (!invocation_open(&invocation, options, error) || !agenda_open(&agenda, &invocation, error))
        return false;
    if (options->slurm)
        return slurm_submit(&invocation, error);
    bool tuned = options->config
                     ? probe_configuration(&agenda, error)
                     : agenda_start(&agenda, error) && agenda_tune(&agenda, false, error);
    return tuned && agenda_finish(&agenda, error);
}

const Subcommand command_tune = {
    "tune",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_SEARCH | TAKES_TUNING |
        TAKES_JSON | FOR_TUNE,
    "Searches, and updates this GPU's entries in the lock file",
    "tuning/matmul.lua --seconds 60",
    run_tune,
};
