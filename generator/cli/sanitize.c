/* --sanitize: emits a winner by itself, and runs it under compute-sanitizer. */
#include "base/file.h"
#include "cli/campaign.h"
#include "emit/emit.h"
#include "tune/fingerprint.h"
#include "tune/shipment.h"

#include <stdio.h>

static bool run_tool(Project *project, const char *tool, const char *program, const json_t *size,
                     Error *error) {
    Arena *arena = &project->arena;
    const char *beside = path_join(arena, project->toolchain.toolkit, "bin/compute-sanitizer");
    Strings argv = {0};
    strings_extend(&argv, arena,
                   STRINGS(file_exists(beside) ? beside : "compute-sanitizer", "--tool", tool,
                           "--error-exitcode", "1", "--print-limit", "4", "--show-backtrace", "no",
                           "--report-api-errors", "no", program));
    JSON_EACH_KEY(name, size)
        strings_add(&argv, arena,
                    arena_format(arena, "--%s=%ld", name, json_integer_at(size, name)));
    CommandOutput output;
    if (!process_run(&(Command){argv, .package = "the whole CUDA toolkit"}, arena, &output, error))
        return false;
    const char *where = job_size_text(project->job, arena, size);
    if (output.status == 0)
        fprintf(stderr, "compute-sanitizer's %s finds nothing at %s\n", tool, where);
    return output.status == 0 ||
           fail(error, ERROR_CHECK, "compute-sanitizer's %s faults the winner at %s:\n%s%s", tool,
                where, output.out, output.err);
}

/* Looking for races is very slow, so it takes the largest check size where there is one. */
static bool run_tools(Project *project, const json_t *entry, const char *program, Error *error) {
    Config winner;
    config_from_json(&project->job->parameters,
                     json_object_get(json_object_get(entry, "winner"), "config"), &winner);
    SCOPED_JSON *sizes = job_check_sizes(project->job, &winner, entry_place(entry), error);
    if (!sizes || !run_tool(project, "memcheck", program, json_object_get(entry, "size"), error))
        return false;
    const json_t *small = json_array_get(sizes, json_array_size(sizes) - 1);
    return (!small || run_tool(project, "memcheck", program, small, error)) &&
           run_tool(project, "racecheck", program, small ? small : json_object_get(entry, "size"),
                    error);
}

bool sanitize_entry(Project *project, json_t *entry, Error *error) {
    if (project->is_host)
        return fail(error, ERROR_INPUT, "--sanitize needs a GPU, not the host device");
    Job job = *project->job;
    job.main = "";
    SCOPED_JSON *entries = json_pack("[O]", entry);
    SCOPED_JSON *shipment =
        shipment_assemble(&job, &project->pool, entries,
                          (ShipmentOptions){1, project->options->allow_rebuild}, error);
    const char *folder = shipment ? folder_temporary(&project->arena, job.cache, error) : NULL;
    bool clean = folder && emit_artefact(&job, shipment, folder, error) &&
                 run_tools(project, entry, path_join(&project->arena, folder, job.name), error);
    if (folder)
        folder_remove(folder);
    return clean;
}
