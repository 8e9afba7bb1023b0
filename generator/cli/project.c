#include "cli/project.h"

#include "base/file.h"
#include "store/lock.h"
#include "tune/fingerprint.h"

#include <stdio.h>
#include <string.h>

bool project_open(Project *project, const Options *options, Error *error) {
    *project = (Project){options, .is_host = text_equal(options->devices.kind, "host"),
                         .start = process_clock()};
    Arena *arena = &project->arena;
    const char *path = options->operands.items[0];
    const char *cache = path_absolute(arena, path_join(arena, options->out, "cache"));
    project->script =
        script_open(&(ScriptOptions){path, options->settings, options->devices.kind, cache}, error);
    if (!project->script)
        return false;
    const Job *job = project->job = script_job(project->script);
    project->toolchain = (Toolchain){job->folder, cache};
    pool_open(&project->pool, &project->toolchain,
              options->jobs ? (size_t)options->jobs : process_cores(), options->compile_timeout);
    project->folder = path_join(arena, options->out, job->name);
    project->lock_path = project->is_host ? arena_format(arena, "%s.host.lock", project->folder)
                                          : path_with_extension(arena, path, ".lock");
    if (options->lock)
        project->lock_path = options->lock;
    return true;
}

void project_close(Project *project) {
    pool_close(&project->pool);
    toolchain_close(&project->toolchain);
    script_close(project->script);
    json_decref(project->lock);
    arena_free(&project->arena);
}

bool project_read_lock(Project *project, Error *error) {
    json_decref(project->lock);
    project->lock = lock_read(project->lock_path, error);
    return project->lock != NULL;
}

json_t *project_entries(const Project *project) {
    json_t *entries = json_array();
    JSON_EACH(size, project->job->sizes)
        JSON_EACH(entry, project->lock)
            if (text_equal(json_text_at(entry, "job"), project->job->name) &&
                entry_is_host(entry) == project->is_host &&
                json_equal(json_object_get(entry, "size"), size))
                json_array_append(entries, entry);
    return entries;
}

bool project_require_fresh(Project *project, const json_t *entry, Error *error) {
    const char *change = NULL;
    if (!fingerprint_check(project->job, &project->toolchain, entry, &change, &project->arena,
                           error))
        return false;
    return !change ||
           fail(error, ERROR_CHECK,
                "%s is stale for %s at %s: %s; run `gridsmith tune` there, or remove the entry",
                project->lock_path, entry_gpu_name(entry),
                job_size_text(project->job, &project->arena, json_object_get(entry, "size")),
                change);
}

bool project_require_sizes(Project *project, const json_t *entries, Error *error) {
    JSON_EACH(size, project->job->sizes) {
        bool covered = false;
        JSON_EACH(entry, entries)
            covered |= json_equal(json_object_get(entry, "size"), size);
        if (!covered)
            return fail(
                error, ERROR_CHECK, "%s %s %s at %s; run `gridsmith tune%s`%s", project->lock_path,
                file_exists(project->lock_path) ? "is stale: it has no entry for"
                                                : "does not exist, so there is no winner for",
                project->job->name, job_size_text(project->job, &project->arena, size),
                project->is_host ? " --device host" : "", project->is_host ? "" : " on a GPU");
    }
    return true;
}

bool project_open_tuner(Project *project, Tuner *tuner, const char *store, Error *error) {
    const Options *options = project->options;
    TunerOptions chosen = {
        options->devices, path_join(&project->arena, options->out, store), options->timeout,
        text_equal(options->compiler ? options->compiler : project->job->compiler, "nvcc")};
    return tuner_open(tuner, project->job, &project->pool, &chosen, error);
}

json_t *project_runs(Project *project, Store **store, Error *error) {
    const char *path = path_join(&project->arena, project->options->out, STORE_FILE);
    if (file_exists(path) && !(*store = store_open(path, error)))
        return NULL;
    SCOPED_JSON *all = *store ? store_runs(*store, project->job->name) : NULL;
    SCOPED_JSON *runs = json_array();
    JSON_EACH(size, project->job->sizes)
        JSON_EACH(run, all)
            if (json_equal(json_object_get(run, "size"), size))
                json_array_append(runs, run);
    if (json_array_size(runs))
        return json_incref(runs);
    error_set(error, ERROR_CHECK,
              "%s has no results for %s at the script's sizes; tune first, with the same --out, "
              "--device and --set",
              path, project->job->name);
    return NULL;
}

bool project_shard(const Project *project, size_t *index, size_t *count, Error *error) {
    SCOPED_ARENA(arena);
    const char *text = project->options->shard;
    Strings parts = text_split(&arena, text ? text : "", "/");
    int64_t numbers[2] = {1, 0};
    bool valid = parts.count == 2 && text_to_integer(parts.items[0], &numbers[0]) &&
                 text_to_integer(parts.items[1], &numbers[1]) && numbers[0] >= 1 &&
                 numbers[0] <= numbers[1] && numbers[1] <= 10000;
    *index = (size_t)numbers[0] - 1;
    *count = (size_t)numbers[1];
    return !text || valid ||
           fail(error, ERROR_INPUT,
                "--shard takes I/N, with I from 1 to N and N up to 10000; not '%s'", text);
}

void print_json(const json_t *value) {
    SCOPED_ARENA(arena);
    puts(json_line(&arena, value));
}
