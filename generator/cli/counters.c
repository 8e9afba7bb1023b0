#include "cli/counters.h"

#include "base/file.h"
#include "emit/emit.h"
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
    strings_add(&argv, arena, program);
    EACH(extent, size)
        strings_add(&argv, arena, arena_format(arena, "--%s=%ld", extent->name, extent->value));
    return process_run(&(Command){argv, .package = "coreutils", .gpu = uuid}, arena, &output,
                       error) &&
           (output.status != 127 ||
            fail(error, ERROR_MISSING,
                 "there is no ncu; install Nsight Compute, or name it in NCU")) &&
           ncu_read(arena_format(arena, "%s%s", output.err, output.out), counters, arena, error);
}

bool counters_read(Invocation *invocation, Run *run, Settings config, Error *error) {
    Arena *arena = &invocation->arena;
    Job job = *invocation->job;
    const char *compiler = run->entry     ? run->entry->compiler
                           : job.compiler ? job.compiler
                                          : "nvrtc";
    LockEntry entry = {job.name, run->device.facts, run->size, .winner = {config},
                       .compiler = compiler};
    Counters counters = {config};
    SCOPED(shipment_free) Shipment shipment = {0};
    const char *uuid = NULL;
    job.main = NULL;
    bool assembled = find_card(invocation, run, &uuid, error) &&
                     shipment_assemble(&shipment, &job, invocation->pool, (LockEntries){&entry, 1},
                                       (ShipmentOptions){1, .allow_rebuild = true}, error);
    const char *folder = assembled ? folder_temporary(arena, job.cache, error) : NULL;
    bool read =
        folder && emit_artefact(&(Bundle){job.name, {&shipment, 1}}, folder, error) &&
        profile(invocation, path_join(arena, folder, job.name), uuid, run->size, &counters, error);
    if (folder)
        folder_remove(folder);
    if (read)
        *LIST_ADD(arena, &run->counters) = counters;
    return read;
}
