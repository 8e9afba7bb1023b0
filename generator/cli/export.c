#include "cli/project.h"
#include "formats/recording.h"

#include <string.h>

static bool is_wanted(Project *project, const json_t *run) {
    const Options *options = project->options;
    Arena *arena = &project->arena;
    Strings present = text_split(arena, json_pairs(arena, json_object_get(run, "size")), " ");
    Strings asked = text_split(arena, options->size ? options->size : "", ", ");
    for (size_t i = 0; i < asked.count; i++)
        if (strings_find(present, asked.items[i]) < 0)
            return false;
    return strcasestr(json_text_at(run, "gpu"), options->gpu       ? options->gpu
                                                : project->is_host ? "host"
                                                                   : "") != NULL;
}

static const json_t *choose_run(Project *project, const json_t *runs, Error *error) {
    const json_t *chosen = NULL;
    SCOPED_BUFFER(all);
    JSON_EACH(run, runs) {
        buffer_separate(&all, "; ");
        buffer_format(&all, "%s on %s",
                      job_size_text(project->job, &project->arena, json_object_get(run, "size")),
                      json_text_at(run, "gpu"));
        if (!chosen && is_wanted(project, run))
            chosen = run;
    }
    if (!chosen)
        error_set(error, ERROR_INPUT, "no results match --size and --gpu; there are: %s", all.data);
    else if (json_array_size(runs) > 1)
        fprintf(stderr, "exporting %s on %s; --size and --gpu choose among: %s\n",
                job_size_text(project->job, &project->arena, json_object_get(chosen, "size")),
                json_text_at(chosen, "gpu"), all.data);
    return chosen;
}

/* Those of the script's present parameters, with what the finals found against them. */
static json_t *results_of(const Job *job, Store *store, const json_t *run) {
    SCOPED_JSON *all = store_series(store, json_text_at(run, "series"));
    json_t *results = json_array();
    Config config;
    JSON_EACH(result, all)
        if (config_from_json(&job->parameters, json_object_get(result, "config"), &config))
            json_array_append(results, result);
    run_apply_rejections(run, results);
    return results;
}

static bool run_export(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    Store *store = NULL;
    if (strings_find(STRINGS("csv", "t4"), options->format) < 0)
        return fail(error, ERROR_INPUT, "--format takes csv or t4, not '%s'", options->format);
    SCOPED_JSON *runs =
        project_open(&project, options, error) ? project_runs(&project, &store, error) : NULL;
    const json_t *run = runs ? choose_run(&project, runs, error) : NULL;
    SCOPED_JSON *results = run ? results_of(project.job, store, run) : NULL;
    store_close(store);
    if (!results)
        return false;
    if (text_starts_with(json_text_at(run, "gpu"), "host"))
        fputs("these are CPU times, from the host device\n", stderr);
    SCOPED_JSON *document =
        text_equal(options->format, "t4") ? t4_document(results, project.job->objective) : NULL;
    if (document)
        print_json(document);
    else
        csv_print(stdout, &project.job->parameters, results);
    return true;
}

const Subcommand command_export = {
    "export",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | FOR_EXPORT,
    "Prints the stored results of one size as CSV or T4",
    "tuning/matadd.lua --size n=8192 --format t4",
    run_export,
};
