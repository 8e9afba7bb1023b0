#include "cli/runs.h"

#include "base/file.h"

#include <stdio.h>
#include <string.h>

static void add_at(Runs *runs, Runs all, Size size, const char *gpu, Arena *arena) {
    EACH(run, all)
        if (size_equal(run->size, size) && (!gpu || text_equal(run->gpu, gpu)))
            *LIST_ADD(arena, runs) = *run;
}

bool runs_of_job(Invocation *invocation, Store **store, Runs *runs, Error *error) {
    Arena *arena = &invocation->arena;
    const Job *job = invocation->job;
    const char *path = path_join(arena, invocation->options->out, STORE_FILE);
    Sizes keys = job_keys(job);
    Runs all = {0};
    if (!file_is_absent(path) &&
        !((*store = store_open(path, error)) && store_runs(*store, job->name, &all, arena, error)))
        return false;
    EACH(size, keys)
        add_at(runs, all, *size, NULL, arena);
    EACH(map, all)
        EACH(record, map->records)
            if (job->domain.count && record->searched)
                add_at(runs, all, record->size, map->gpu, arena);
    return runs->count || fail(error, ERROR_CHECK,
                               "%s has no results for %s at the script's sizes; tune first, with "
                               "the same --out, --device and --set",
                               path, job->name);
}

static bool is_wanted(Invocation *invocation, const Run *run) {
    const Options *options = invocation->options;
    Arena *arena = &invocation->arena;
    Strings present = text_split(arena, map_text(arena, TYPED(as_size, &run->size)), " ");
    Strings asked = text_split(arena, options->size ? options->size : "", ", ");
    EACH(extent, asked)
        if (strings_find(present, *extent) < 0)
            return false;
    return strcasestr(run->gpu, options->gpu          ? options->gpu
                                : invocation->is_host ? "host"
                                                      : "") != NULL;
}

const Run *runs_chosen(Invocation *invocation, const char *doing, Store **store, Error *error) {
    Arena *arena = &invocation->arena;
    const Run *chosen = NULL;
    Runs runs = {0};
    SCOPED_BUFFER(all);
    if (!runs_of_job(invocation, store, &runs, error))
        return NULL;
    EACH(run, runs) {
        if (run->records.count)
            continue;
        buffer_separate(&all, "; ");
        buffer_format(&all, "%s on %s", job_size_text(invocation->job, arena, run->size), run->gpu);
        chosen = !chosen && is_wanted(invocation, run) ? run : chosen;
    }
    if (!chosen)
        error_set(error, ERROR_INPUT, "no results match --size and --gpu; there are: %s",
                  buffer_text(&all));
    else if (runs.count > 1)
        fprintf(stderr, "%s %s on %s; --size and --gpu choose among: %s\n", doing,
                job_size_text(invocation->job, arena, chosen->size), chosen->gpu, all.data);
    return chosen;
}
