#include "base/install.h"

#include "base/file.h"
#include "base/process.h"

#include <limits.h>
#include <stdlib.h>

/* pip writes this script, with the path of its own interpreter. */
#define PYTHON_SCRIPT "bin/gridsmith-python"

const char *install_prefix_of(Arena *arena, const char *program) {
    char real[PATH_MAX];
    return program && realpath(program, real) ? path_folder(arena, path_folder(arena, real))
                                              : "/nonexistent";
}

const char *install_environment(Arena *arena) {
    const char *prefix = install_prefix_of(arena, "/proc/self/exe");
    return file_exists(path_join(arena, prefix, PYTHON_SCRIPT)) ? prefix : NULL;
}

Strings install_python(Arena *arena) {
    const char *environment = install_environment(arena);
    Strings words = process_program(arena, "PYTHON", "");
    if (!words.count)
        strings_add(&words, arena,
                    environment ? path_join(arena, environment, PYTHON_SCRIPT) : "python3");
    return words;
}

const char *install_m4(Arena *arena) {
    const char *environment = install_environment(arena);
    return environment ? path_join(arena, environment, "libexec/gridsmith/m4") : "m4";
}
