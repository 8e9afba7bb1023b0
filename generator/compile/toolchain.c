#include "compile/toolchain.h"

#include "base/file.h"
#include "compile/compiler.h"

const Compiler *const compilers[COMPILER_COUNT] = {
    [COMPILER_NVRTC] = &compiler_nvrtc,
    [COMPILER_NVCC] = &compiler_nvcc,
    [COMPILER_HOST] = &compiler_host,
    [COMPILER_C] = &compiler_c,
};

void toolchain_close(Toolchain *toolchain) {
    json_decref(toolchain->scans);
    arena_free(&toolchain->arena);
}

const char *toolchain_version(Toolchain *toolchain, CompilerKind kind, Error *error) {
    if (kind <= COMPILER_NVCC && !toolchain->toolkit &&
        !(toolchain->toolkit = toolkit_find(&toolchain->arena, error)))
        return NULL;
    if (!toolchain->versions[kind])
        toolchain->versions[kind] = compilers[kind]->open(toolchain, error);
    return toolchain->versions[kind];
}

const json_t *toolchain_sources(Toolchain *toolchain, const json_t *unit, Error *error) {
    SCOPED_ARENA(arena);
    const char *key = arena_format(&arena, "%s %s", json_text_at(unit, "source"),
                                   json_line(&arena, json_object_get(unit, "include")));
    if (!toolchain->scans)
        toolchain->scans = json_object();
    if (!json_object_get(toolchain->scans, key)) {
        SCOPED(scan_free) Scan scan = {0};
        if (!scan_unit(&scan, toolchain->folder, unit, error))
            return NULL;
        json_object_set(toolchain->scans, key, scan.files);
    }
    return json_object_get(toolchain->scans, key);
}

const char *toolchain_changed_file(const Toolchain *toolchain, const json_t *files) {
    SCOPED_ARENA(arena);
    JSON_EACH_KEY(path, files)
        if (!text_equal(file_text_digest(path_join(&arena, toolchain->folder, path)).hex,
                        json_text_at(files, path)))
            return path;
    return NULL;
}

json_t *unit_for_target(const json_t *unit, Target target) {
    json_t *copy = json_copy((json_t *)unit);
    if (!json_object_get(copy, "arch") || text_equal(target.arch, "host"))
        json_object_set_new(copy, "arch", json_string(target.arch));
    if (target.nvcc)
        json_object_set_new(copy, "nvcc", json_true());
    return copy;
}

CompilerKind target_compiler(Target target) {
    return text_equal(target.arch, "host") ? COMPILER_HOST
           : target.nvcc                   ? COMPILER_NVCC
                                           : COMPILER_NVRTC;
}

CompilerKind unit_compiler(const json_t *unit) {
    if (text_equal(json_text_at(unit, "language"), "c"))
        return COMPILER_C;
    return target_compiler((Target){json_text_at(unit, "arch"), json_flag_at(unit, "nvcc")});
}
