/* `tune --config`: one configuration, with all that it has to say. Nothing is stored. */
#include "cli/campaign.h"

#include <stdio.h>

enum { SAMPLES = 9 };

static void print_findings(const Campaign *campaign, const json_t *size, const Variant *variant,
                           const Result *result) {
    SCOPED_ARENA(arena);
    const Job *job = campaign->project->job;
    printf("%s, %s, on %s: %s\n", job->name, job_size_text(job, &arena, size), campaign->gpu,
           config_text(&arena, &job->parameters, &variant->config));
    for (size_t i = 0; i < variant->build_count && result->status != STATUS_COMPILE_ERROR; i++) {
        const char *log = json_text_at(variant->builds[i]->entry, "log");
        printf("compiler log: %s%s\n", log[0] ? "\n" : "empty", log);
    }
    if (result->status != STATUS_OK)
        printf("%s: %s\n", status_name(result->status), result->message);
    else if (campaign->project->is_host)
        printf("ok: %.4g ms of CPU time\n", result->time_ms);
    else
        printf("ok: %.4g ms; %.0f registers, %.0f bytes of local and %.0f of shared memory, "
               "occupancy %.0f%%\n",
               result->time_ms, result->registers, result->local_bytes, result->shared_bytes,
               100 * result->occupancy);
}

static bool probe_at(Campaign *campaign, const json_t *size, const Config *config, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED(setup_close) Setup setup = {0};
    SCOPED(variant_free) Variant variant = {0};
    const Job *job = campaign->project->job;
    Result result;
    Digest key;
    if (!setup_open(&setup, &campaign->tuner,
                    text_equal(job->reference, "baseline") ? job->baseline : config, size, error) ||
        !setup_plan(&setup, config, &variant, &key, error) ||
        !setup_measure(&setup, &variant, SAMPLES, &result, &arena, error))
        return false;
    json_t *trial = result_to_json(&result);
    json_object_set_new(trial, "config", config_to_json(&job->parameters, config));
    json_array_append_new(campaign->results,
                          json_pack("{sO sO si si s[o]}", "size", size, "best",
                                    result.status == STATUS_OK ? trial : json_null(), "measured", 1,
                                    "reused", 0, "trials", trial));
    if (!campaign->project->options->json)
        print_findings(campaign, size, &variant, &result);
    if (result.status != STATUS_OK)
        error_set(&campaign->no_winner, ERROR_CHECK, "the configuration failed: %s",
                  status_name(result.status));
    return true;
}

bool probe_configuration(Campaign *campaign, Error *error) {
    const Job *job = campaign->project->job;
    Config config = job->baseline ? *job->baseline : (Config){0};
    if (!config_parse(&job->parameters, campaign->project->options->config, &config, error))
        return fail_within(error, "--config: ");
    if (!campaign_start(campaign, error))
        return false;
    JSON_EACH(size, job->sizes)
        if (!probe_at(campaign, size, &config, error))
            return false;
    return true;
}
