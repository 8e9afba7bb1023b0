#include "cli/counters.h"

#include "base/file.h"
#include "cli/artefact.h"
#include "formats/ncu.h"

/* Among those that --device names. */
static bool find_card(Invocation *invocation, const Run *run, const char **uuid, Error *error) {
    const DeviceChoice *choice = &invocation->options->devices;
    Hardware here;
    if (gpu_is_host(&run->device.facts))
        return fail(error, ERROR_MISSING, "the host device has none");
    for (size_t i = 0; i < choice->count; i++)
        if (device_probe("cuda", choice->ordinals[i], &here, &invocation->arena, error) &&
            text_equal(here.facts.name, run->gpu)) {
            *uuid = here.uuid;
            return true;
        }
    return fail(error, ERROR_MISSING, "they can be read only on an %s", run->gpu);
}

static bool profile(Invocation *invocation, const char *program, const char *uuid, Size size,
                    Counters *counters, Error *error) {
    Arena *arena = &invocation->arena;
    const char *beside = path_join(arena, invocation->pool->toolchain->toolkit, "bin/ncu");
    Strings ncu = process_program(arena, "NCU", file_exists(beside) ? beside : "ncu");
    Strings argv = {0};
    CommandOutput output;
    strings_extend(&argv, arena, STRINGS("env", "LC_ALL=C"));
    strings_extend(&argv, arena, ncu);
    strings_extend(&argv, arena, ncu_options(arena));
    artefact_add_command(&argv, program, size, arena);
    return process_run(&(Command){argv, .package = "coreutils", .gpu = uuid}, arena, &output,
                       error) &&
           (output.status != 127 ||
            fail(error, ERROR_MISSING,
                 "there is no ncu; install Nsight Compute, or name it in NCU")) &&
           ncu_read(arena_format(arena, "%s%s", output.err, output.out), counters, arena, error);
}

bool counters_read(Invocation *invocation, Run *run, Settings config, Error *error) {
    Arena *arena = &invocation->arena;
    const Job *job = invocation->job;
    LockEntry entry = {job->name, run->device.facts, run->size, .winner = {config},
                       .compiler =
                           run->entry ? run->entry->compiler : as_compiler.names[job->compiler]};
    Counters counters = {config};
    const char *uuid = NULL;
    const char *program = find_card(invocation, run, &uuid, error)
                              ? artefact_make_alone(invocation, &entry, true, error)
                              : NULL;
    if (!program)
        return false;
    bool read = profile(invocation, program, uuid, run->size, &counters, error);
    folder_remove(path_folder(arena, program));
    if (read)
        *LIST_ADD(arena, &run->counters) = counters;
    return read;
}
