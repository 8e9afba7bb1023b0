#include "base/embedded.h"
#include "base/file.h"
#include "cli/artefact.h"

#include <stdlib.h>
#include <sys/stat.h>

typedef struct {
    Digest circumstances;
    const char *gpu;
    Pairs files;
} Stamp;

static const Schema as_stamp =
    RECORD(Stamp,
    FIELD(Stamp, circumstances, &as_digest),
    FIELD(Stamp, gpu, &as_text),
    FIELD(Stamp, files, &as_pairs));

typedef struct {
    Job job;
    ShipmentOptions shipment;
    LockEntries lock;
    Strings machine; /* the command, the environment, and the state of files */
} Circumstances;

static const Schema as_circumstances =
    RECORD(Circumstances,
    FIELD(Circumstances, job, &as_job),
    FIELD(Circumstances, shipment, &as_shipment_options),
    FIELD(Circumstances, lock, LIST_OF(&as_lock_entry)),
    FIELD(Circumstances, machine, &as_strings));

static const char *stamp_path(Invocation *invocation) {
    return arena_format(&invocation->arena, "%s/%s.%s.stamp", invocation->pool->toolchain->cache,
                        path_name(invocation->folder), invocation->job->name);
}

static void add_file(Strings *parts, Arena *arena, const char *path) {
    struct stat status = {0};
    if (path && stat(path, &status) == 0)
        strings_add(parts, arena,
                    arena_format(arena, "%s %o %ld %ld.%ld", path, status.st_mode, status.st_size,
                                 status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

/* The GPU cannot have changed without a restart, or a change in what this process may see. */
static void add_machine(Strings *parts, Arena *arena) {
    Strings variables =
        STRINGS("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER", "NVIDIA_VISIBLE_DEVICES", "CC", "CXX",
                "AR", "PYTHON", COMPILER_VARIABLES);
    Strings devices = folder_list(arena, "/dev", "");
    Error absent;
    const char *toolkit = toolkit_find(arena, &absent);
    strings_add(parts, arena,
                arena_text(arena, file_text_digest("/proc/sys/kernel/random/boot_id").hex));
    EACH(variable, variables)
        strings_add(parts, arena, getenv(*variable));
    EACH(device, devices)
        if (text_starts_with(*device, "/dev/nvidia"))
            strings_add(parts, arena, *device);
    add_file(parts, arena, toolkit ? toolkit_library(arena, toolkit, "nvrtc") : NULL);
    add_file(parts, arena, path_of_program(arena, "cc"));
    add_file(parts, arena, path_of_program(arena, "c++"));
}

static Digest circumstances(const Project *project, Invocation *invocation) {
    Arena *arena = &invocation->arena;
    const Options *options = invocation->options;
    const Job *job = invocation->job;
    Circumstances now = {*job, artefact_options(options), invocation_entries(invocation)};
    EACH(sibling, project->jobs)
        strings_add(&now.machine, arena, sibling->job->name);
    Strings outputs = folder_list(arena, invocation->folder, "");
    strings_extend(&now.machine, arena,
                   STRINGS(embedded_build, options->device, options->compiler,
                           arena_text(arena, file_text_digest(job->path).hex)));
    EACH(output, outputs)
        if (!text_ends_with(*output, ".html"))
            add_file(&now.machine, arena, *output);
    add_machine(&now.machine, arena);
    return typed_digest(TYPED(as_circumstances, &now));
}

bool stamp_write(const Project *project, Invocation *invocation, const char *gpu, Error *error) {
    Stamp stamp = {circumstances(project, invocation), gpu, invocation->shipped_files};
    return file_write_text(stamp_path(invocation),
                           encode_line(&invocation->arena, TYPED(as_stamp, &stamp)), error);
}

const char *stamp_check(const Project *project, Invocation *invocation) {
    Error absent;
    Stamp stamp = {0};
    bool holds =
        decode_file(stamp_path(invocation), &as_stamp, &stamp, &invocation->arena, &absent) &&
        digest_equal(stamp.circumstances, circumstances(project, invocation)) &&
        !toolchain_changed_file(invocation->pool->toolchain, stamp.files);
    return holds ? stamp.gpu : NULL;
}
