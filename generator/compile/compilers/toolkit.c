/* Finds the CUDA toolkit. It may be a whole one, a conda environment, or the folder `nvidia` that
 * pip makes. */
#include "compile/toolchain.h"

#include "base/file.h"
#include "base/process.h"

#include <limits.h>
#include <stdlib.h>

const char *toolkit_library(Arena *arena, const char *toolkit, const char *name) {
    Strings folders = STRINGS("lib64", "lib", "lib/x86_64-linux-gnu", "lib/aarch64-linux-gnu",
                              "extras/CUPTI/lib64", arena_format(arena, "cuda_%s/lib", name));
    for (int major = 13; major >= 12; major--)
        EACH(folder, folders) {
            const char *path =
                arena_format(arena, "%s/%s/lib%s.so.%d", toolkit, *folder, name, major);
            if (file_exists(path))
                return path;
        }
    return NULL;
}

/* Conda links the libraries into `lib`, and leaves the headers under `targets`. */
static const char *target_of(Arena *arena, const char *toolkit) {
    Strings targets = STRINGS("targets/x86_64-linux", "targets/sbsa-linux");
    EACH(target, targets)
        if (folder_exists(path_join(arena, toolkit, *target)))
            return path_join(arena, toolkit, *target);
    return toolkit;
}

Strings toolkit_includes(Arena *arena, const char *toolkit) {
    Strings usual = STRINGS("include", "include/cccl", "cuda_runtime/include", "cuda_cccl/include",
                            "cuda_nvcc/include");
    Strings folders = {0};
    if (!file_exists(path_join(arena, toolkit, "include/vector_types.h")))
        toolkit = target_of(arena, toolkit);
    EACH(folder, usual)
        if (folder_exists(path_join(arena, toolkit, *folder)))
            strings_add(&folders, arena, path_join(arena, toolkit, *folder));
    return folders;
}

/* The parent of the folder that really holds a program. */
static const char *prefix_of(Arena *arena, const char *program) {
    char real[PATH_MAX];
    return program && realpath(program, real) ? path_folder(arena, path_folder(arena, real))
                                              : "/nonexistent";
}

/* CUDA 13's wheels share one folder within `nvidia`, and CUDA 12's have one each. */
static const char *first_toolkit(Arena *arena, Strings places) {
    Strings within = STRINGS("", "/cu13", "/nvidia/cu13", "/nvidia");
    EACH(place, places)
        EACH(folder, within)
            if (toolkit_library(arena, arena_format(arena, "%s%s", *place, *folder), "nvrtc"))
                return path_absolute(arena, arena_format(arena, "%s%s", *place, *folder));
    return NULL;
}

static const char *among_wheels(Arena *arena) {
    Command command = {process_program(arena, "PYTHON", "python3")};
    CommandOutput output;
    strings_extend(&command.argv, arena, STRINGS("-c", "import sys; print(*sys.path, sep='\\n')"));
    return process_run(&command, arena, &output, &(Error){0})
               ? first_toolkit(arena, text_split(arena, output.out, "\n"))
               : NULL;
}

const char *toolkit_find(Arena *arena, Error *error) {
    const char *home = getenv("CUDA_HOME");
    const char *conda = getenv("CONDA_PREFIX");
    bool is_given = home && *home;
    const char *fetched = path_join(arena, prefix_of(arena, "/proc/self/exe"), "cuda");
    const char *found =
        first_toolkit(arena, is_given ? STRINGS(home)
                                      : STRINGS(prefix_of(arena, path_of_program(arena, "nvcc")),
                                                "/usr/local/cuda", "/opt/cuda", fetched,
                                                conda ? conda : fetched));
    found = found || is_given ? found : among_wheels(arena);
    if (found)
        return found;
    error_set(error, ERROR_MISSING,
              "no CUDA 12 or 13 toolkit (libnvrtc.so) was found %s%s; install one and set "
              "CUDA_HOME to it, or run `make toolkit` in Gridsmith's source folder",
              is_given ? "under CUDA_HOME="
                       : "beside nvcc, in /usr/local/cuda or among Python's packages",
              is_given ? home : "");
    return NULL;
}
