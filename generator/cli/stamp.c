#include "base/embedded.h"
#include "base/file.h"
#include "cli/artefact.h"

#include <stdlib.h>
#include <sys/stat.h>

static const char *stamp_path(Project *project) {
    return arena_format(&project->arena, "%s/%s.stamp", project->toolchain.cache,
                        project->job->name);
}

static void add_file(Strings *parts, Arena *arena, const char *path) {
    struct stat status = {0};
    if (path && stat(path, &status) == 0)
        strings_add(parts, arena,
                    arena_format(arena, "%s %ld %ld.%ld", path, status.st_size,
                                 status.st_mtim.tv_sec, status.st_mtim.tv_nsec));
}

/* The GPU cannot have changed without a restart, or a change in what this process may see. */
static void add_machine(Strings *parts, Arena *arena) {
    Strings variables = STRINGS("CUDA_VISIBLE_DEVICES", "CUDA_DEVICE_ORDER",
                                "NVIDIA_VISIBLE_DEVICES", "CC", "CXX", "AR");
    Strings devices = folder_list(arena, "/dev", "");
    Error absent;
    const char *toolkit = toolkit_find(arena, &absent);
    strings_add(parts, arena,
                arena_text(arena, file_text_digest("/proc/sys/kernel/random/boot_id").hex));
    for (size_t i = 0; i < variables.count; i++)
        strings_add(parts, arena,
                    getenv(variables.items[i]) ? getenv(variables.items[i]) : "unset");
    for (size_t i = 0; i < devices.count; i++)
        if (text_starts_with(devices.items[i], "/dev/nvidia"))
            strings_add(parts, arena, devices.items[i]);
    add_file(parts, arena, toolkit ? toolkit_nvrtc(arena, toolkit) : NULL);
    add_file(parts, arena, path_of_program(arena, "cc"));
    add_file(parts, arena, path_of_program(arena, "c++"));
}

static Digest circumstances(Project *project) {
    Arena *arena = &project->arena;
    const Options *options = project->options;
    Strings parts = {0};
    Strings outputs = folder_list(arena, project->folder, "");
    strings_extend(&parts, arena,
                   STRINGS(embedded_build, options->device,
                           options->compiler ? options->compiler : "",
                           json_line(arena, project->job->options),
                           json_line(arena, project->job->sizes), json_line(arena, project->lock),
                           arena_text(arena, file_text_digest(project->job->path).hex),
                           arena_format(arena, "%ld %d %d", options->adaptive, options->cuda_source,
                                        options->allow_rebuild)));
    JSON_EACH(module, script_modules(project->script))
        add_file(&parts, arena, path_join(arena, project->job->folder, json_string_value(module)));
    for (size_t i = 0; i < outputs.count; i++)
        if (!text_ends_with(outputs.items[i], ".html"))
            add_file(&parts, arena, outputs.items[i]);
    add_machine(&parts, arena);
    return digest_of_strings(parts);
}

bool stamp_write(Project *project, const char *gpu, const json_t *files, Error *error) {
    SCOPED_JSON *stamp = json_pack("{ss ss sO}", "circumstances", circumstances(project).hex, "gpu",
                                   gpu, "files", files);
    return file_write_text(stamp_path(project), json_line(&project->arena, stamp), error);
}

const char *stamp_check(Project *project) {
    Error absent;
    SCOPED_JSON *stamp = json_read_file(stamp_path(project), &absent);
    bool holds = stamp &&
                 text_equal(json_text_at(stamp, "circumstances"), circumstances(project).hex) &&
                 !toolchain_changed_file(&project->toolchain, json_object_get(stamp, "files"));
    return holds ? arena_text(&project->arena, json_text_at(stamp, "gpu")) : NULL;
}
