/* Finds the CUDA toolkit. */
#include "compile/toolchain.h"

#include "base/file.h"

#include <limits.h>
#include <stdlib.h>

const char *toolkit_nvrtc(Arena *arena, const char *toolkit) {
    Strings folders = STRINGS("lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu");
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = arena_format(arena, "%s/%s/libnvrtc.so.13", toolkit, folders.items[i]);
        if (file_exists(path))
            return path;
    }
    return NULL;
}

Strings toolkit_includes(Arena *arena, const char *toolkit) {
    Strings folders = {0};
    strings_add(&folders, arena, path_join(arena, toolkit, "include"));
    strings_add(&folders, arena, path_join(arena, toolkit, "include/cccl"));
    return folders;
}

/* The parent of the folder that really holds a program. */
static const char *prefix_of(Arena *arena, const char *program) {
    char real[PATH_MAX];
    return program && realpath(program, real) ? path_folder(arena, path_folder(arena, real))
                                              : "/nonexistent";
}

const char *toolkit_find(Arena *arena, Error *error) {
    const char *home = getenv("CUDA_HOME");
    const char *fetched = path_join(arena, prefix_of(arena, "/proc/self/exe"), "cuda");
    Strings usual = STRINGS(prefix_of(arena, path_of_program(arena, "nvcc")), "/usr/local/cuda",
                            "/opt/cuda", fetched);
    Strings places = home && *home ? STRINGS(home) : usual;
    for (size_t i = 0; i < places.count; i++)
        if (toolkit_nvrtc(arena, places.items[i]))
            return path_absolute(arena, places.items[i]);
    error_set(
        error, ERROR_MISSING,
        "no CUDA 13 toolkit (libnvrtc.so.13) was found %s%s; install one and set CUDA_HOME to it, "
        "or run `make toolkit` in Gridsmith's source folder",
        home && *home ? "under CUDA_HOME=" : "beside nvcc or in /usr/local/cuda", home ? home : "");
    return NULL;
}
