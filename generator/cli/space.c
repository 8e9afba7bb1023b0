#include "cli/project.h"
#include "store/lock.h"
#include "tune/tuning.h"

#include <stdio.h>

enum { MAX_LISTED_AS_JSON = 1000000 };

/* Constraints may read `gpu`. With none here, the lock file's stands in, or else the host. */
static json_t *find_gpu(Project *project, Error *error) {
    const DeviceChoice *choice = &project->options->devices;
    SCOPED_JSON *present = device_probe(choice->kind, choice->ordinals[0], error);
    if (present)
        return json_incref(json_object_get(present, "facts"));
    if (!project_read_lock(project, error))
        return NULL;
    SCOPED_JSON *entries = project_entries(project);
    SCOPED_JSON *host = json_array_size(entries) ? NULL : device_probe("host", 0, error);
    json_t *gpu =
        host ? json_object_get(host, "facts") : json_object_get(json_array_get(entries, 0), "gpu");
    if (gpu && json_array_size(project->job->constraints))
        fprintf(stderr, "there is no GPU here, so constraints see the limits of the %s\n",
                json_text_at(gpu, "name"));
    return json_incref(gpu);
}

static bool list(const Project *project, const Space *space, json_t *summary, Error *error) {
    const Parameters *parameters = &project->job->parameters;
    if (!space_is_listed(space) ||
        (project->options->json && space_count(space) > MAX_LISTED_AS_JSON))
        return fail(error, ERROR_INPUT,
                    "%.3g configurations are too many to list; leave out --list to count them",
                    space_count(space));
    json_t *configs = json_array();
    json_object_set_new(summary, "configs", configs);
    for (uint64_t rank = 0; (double)rank < space_count(space) && process_check(error); rank++) {
        SCOPED_ARENA(arena);
        Config config = space_at(space, rank);
        if (project->options->json)
            json_array_append_new(configs, config_to_json(parameters, &config));
        else
            puts(config_text(&arena, parameters, &config));
    }
    return process_check(error);
}

static bool count_at(Project *project, Place place, json_t *summaries, Error *error) {
    size_t shard = 0;
    size_t shards = 0;
    Space *space = project_shard(project, &shard, &shards, error)
                       ? tuning_space(project->job, place, EFFORT_COUNTING, error)
                       : NULL;
    if (space && shards)
        space_shard(space, shard, shards);
    if (!space && error->kind != ERROR_CHECK)
        return false;
    double count = space ? space_count(space) : 0;
    bool exact = !space || space_is_exact(space);
    json_t *summary = json_pack("{sO so sb}", "size", place.size, "count",
                                count < 0x1p63 ? json_integer((json_int_t)count) : json_real(count),
                                "exact", exact);
    json_array_append_new(summaries, summary);
    bool counted = space && (!project->options->list || list(project, space, summary, error));
    if (!project->options->json)
        fprintf(project->options->list ? stderr : stdout,
                exact ? "%s: %.0f valid configurations\n"
                      : "%s: about %.3g valid configurations (an estimate)\n",
                job_size_text(project->job, &project->arena, place.size), count);
    space_free(space);
    return counted;
}

static bool run_space(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    SCOPED_JSON *gpu = project_open(&project, options, error) ? find_gpu(&project, error) : NULL;
    SCOPED_JSON *summaries = json_array();
    if (!gpu)
        return false;
    bool counted = true;
    JSON_EACH(size, project.job->sizes)
        counted = counted && count_at(&project, (Place){size, gpu}, summaries, error);
    SCOPED_JSON *whole = json_copy(json_array_get(summaries, 0));
    json_object_del(whole, "size");
    if (json_array_size(summaries) > 1)
        json_object_set(whole, "sizes", summaries);
    if (options->json && whole)
        print_json(whole);
    return counted;
}

const Subcommand command_space = {
    "space",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_JSON | FOR_SPACE,
    "Counts or lists the valid configurations",
    "tuning/matmul.lua",
    run_space,
};
