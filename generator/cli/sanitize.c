/* --sanitize: emits a winner by itself, and runs it under compute-sanitizer. */
#include "base/file.h"
#include "cli/artefact.h"
#include "cli/tuning.h"

#include <stdio.h>

typedef struct {
    const char *path;
    const char *uuid; /* of the card to run it on */
} Program;

static bool run_tool(Invocation *invocation, const char *tool, Program program, Size size,
                     Error *error) {
    Arena *arena = &invocation->arena;
    Strings argv = sanitizer_program(invocation->pool->toolchain->toolkit, arena);
    strings_extend(&argv, arena,
                   STRINGS("--tool", tool, "--error-exitcode", "1", "--print-limit", "4",
                           "--show-backtrace", "no", "--report-api-errors", "no"));
    artefact_add_command(&argv, program.path, size, arena);
    CommandOutput output;
    if (!process_run(&(Command){argv, .package = "the whole CUDA toolkit", .gpu = program.uuid},
                     arena, &output, error))
        return false;
    const char *where = job_size_text(invocation->job, arena, size);
    if (output.status == 0)
        fprintf(stderr, "compute-sanitizer's %s finds nothing at %s\n", tool, where);
    return output.status == 0 ||
           fail(error, ERROR_CHECK, "compute-sanitizer's %s faults the winner at %s:\n%s%s", tool,
                where, output.out, output.err);
}

/* Looking for races is very slow, so it takes the largest check size where there is one. */
static bool run_tools(Invocation *invocation, const LockEntry *entry, Program program,
                      Error *error) {
    Sizes sizes = {0};
    Config config;
    ranked_config(invocation->job, &entry->winner, &config);
    if (!job_sizes(invocation->job, SIZES_TO_CHECK, &config, entry_place(entry), &sizes,
                   &invocation->arena, error) ||
        !run_tool(invocation, "memcheck", program, entry->size, error))
        return false;
    Size small = sizes.count ? sizes.items[sizes.count - 1] : entry->size;
    return (!sizes.count || run_tool(invocation, "memcheck", program, small, error)) &&
           run_tool(invocation, "racecheck", program, small, error);
}

bool sanitize_entry(Invocation *invocation, Tuner *tuner, const LockEntry *entry, Error *error) {
    if (invocation->is_host)
        return fail(error, ERROR_INPUT, "--sanitize needs a GPU, not the host device");
    const char *path =
        artefact_make_alone(invocation, entry, invocation->options->allow_rebuild, error);
    if (!path)
        return false;
    bool clean = run_tools(invocation, entry,
                           (Program){path, tuner_lead_device(tuner)->hardware.uuid}, error);
    folder_remove(path_folder(&invocation->arena, path));
    return clean;
}
