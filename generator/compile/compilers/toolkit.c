/* Finds the CUDA toolkit. It may be a whole one, a conda environment, or the folder `nvidia` that
 * pip makes. */
#include "compile/toolchain.h"

#include "base/file.h"
#include "base/install.h"
#include "base/process.h"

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

const char *toolkit_program(Arena *arena, const char *toolkit, const char *name) {
    Strings folders = STRINGS("bin", "cuda_nvcc/bin");
    EACH(folder, folders) {
        const char *path = arena_format(arena, "%s/%s/%s", toolkit, *folder, name);
        if (file_exists(path))
            return path;
    }
    return NULL;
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

/* PyTorch brings NVRTC too, but may leave out the rest, and a whole toolkit is then better. */
static const char *installed_with_us(Arena *arena) {
    const char *environment = install_environment(arena);
    Strings pythons =
        environment ? folder_list(arena, path_join(arena, environment, "lib"), "") : (Strings){0};
    EACH(python, pythons) {
        const char *found =
            first_toolkit(arena, STRINGS(path_join(arena, *python, "site-packages")));
        Strings headers = found ? toolkit_includes(arena, found) : (Strings){0};
        EACH(folder, headers)
            if (folder_exists(path_join(arena, *folder, "cuda/std")) &&
                toolkit_program(arena, found, "ptxas"))
                return found;
    }
    return NULL;
}

static const char *among_wheels(Arena *arena) {
    Command command = {install_python(arena)};
    CommandOutput output;
    strings_extend(&command.argv, arena, STRINGS("-c", "import sys; print(*sys.path, sep='\\n')"));
    return process_run(&command, arena, &output, &(Error){0})
               ? first_toolkit(arena, text_split(arena, output.out, "\n"))
               : NULL;
}

static const char *search(Arena *arena, const char **reason) {
    const char *own = install_prefix_of(arena, "/proc/self/exe");
    const Pair places[] = {
        {installed_with_us(arena), "pip installed it in the same environment as Gridsmith"},
        {install_prefix_of(arena, path_of_program(arena, "nvcc")), "its nvcc is on the PATH"},
        {"/usr/local/cuda", "it is in the usual place"},
        {"/opt/cuda", "it is in the usual place"},
        {path_join(arena, own, "cuda"), "`make toolkit` fetched it"},
        {getenv("CONDA_PREFIX"), "it is in the active conda environment"},
    };
    for (size_t i = 0; i < COUNT_OF(places); i++) {
        const char *found = places[i].name ? first_toolkit(arena, STRINGS(places[i].name)) : NULL;
        *reason = places[i].text;
        if (found)
            return found;
    }
    *reason = "it is among Python's packages";
    return among_wheels(arena);
}

const char *toolkit_choose(Arena *arena, const char **reason, Error *error) {
    const char *home = getenv("CUDA_HOME");
    bool is_given = home && *home;
    *reason = "CUDA_HOME names it";
    const char *found = is_given ? first_toolkit(arena, STRINGS(home)) : search(arena, reason);
    if (!found)
        error_set(error, ERROR_MISSING,
                  "no CUDA 12 or 13 toolkit (libnvrtc.so) was found %s%s; install one and set "
                  "CUDA_HOME to it, or %s",
                  is_given ? "under CUDA_HOME="
                           : "beside nvcc, in /usr/local/cuda or among Python's packages",
                  is_given ? home : "",
                  install_environment(arena) ? "install `gridsmith-cuda[cu13]` with pip"
                                             : "run `make toolkit` in Gridsmith's source folder");
    return found;
}

const char *toolkit_find(Arena *arena, Error *error) {
    return toolkit_choose(arena, &(const char *){NULL}, error);
}
