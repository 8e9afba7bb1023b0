#include "cli/campaign.h"

static bool run_tune(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    SCOPED(campaign_close) Campaign campaign = {0};
    if (!project_open(&project, options, error) || !campaign_open(&campaign, &project, error))
        return false;
    if (options->slurm)
        return slurm_submit(&project, error);
    bool tuned = options->config
                     ? probe_configuration(&campaign, error)
                     : campaign_start(&campaign, error) && campaign_tune(&campaign, false, error);
    return tuned && campaign_finish(&campaign, error);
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
