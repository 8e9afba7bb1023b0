/* --sanitize: emits a winner by itself, and runs it under compute-sanitizer. */
#include "base/file.h"
#include "cli/agenda.h"
#include "emit/emit.h"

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
                           "--show-backtrace", "no", "--report-api-errors", "no", program.path));
    EACH(extent, size)
        strings_add(&argv, arena, arena_format(arena, "--%s=%ld", extent->name, extent->value));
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
static bool run_tools(Invocation *invocation, const ShippedVariant *winner, Program program,
                      Error *error) {
    const Job *job = invocation->job;
    Sizes sizes = {0};
    if (!job->ask->check_sizes(job, &winner->variant.config, entry_place(winner->entry), &sizes,
                               &invocation->arena, error) ||
        !run_tool(invocation, "memcheck", program, winner->entry->size, error))
        return false;
    Size small = sizes.count ? sizes.items[sizes.count - 1] : winner->entry->size;
    return (!sizes.count || run_tool(invocation, "memcheck", program, small, error)) &&
           run_tool(invocation, "racecheck", program, small, error);
}

bool sanitize_entry(Invocation *invocation, Scheduler *scheduler, const LockEntry *entry,
                    Error *error) {
    if (invocation->is_host)
        return fail(error, ERROR_INPUT, "--sanitize needs a GPU, not the host device");
    Job job = *invocation->job;
    job.main = NULL;
    SCOPED(shipment_free) Shipment shipment = {0};
    bool assembled =
        shipment_assemble(&shipment, &job, invocation->pool, (LockEntries){(LockEntry *)entry, 1},
                          (ShipmentOptions){1, invocation->options->allow_rebuild}, error);
    const char *folder = assembled ? folder_temporary(&invocation->arena, job.cache, error) : NULL;
    bool clean = folder && emit_artefact(&(Bundle){job.name, {&shipment, 1}}, folder, error) &&
                 run_tools(invocation, shipment.variants.items,
                           (Program){path_join(&invocation->arena, folder, job.name),
                                     scheduler_first_device(scheduler)->hardware.uuid},
                           error);
    if (folder)
        folder_remove(folder);
    return clean;
}
