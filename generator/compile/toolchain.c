#include "compile/toolchain.h"

#include "base/file.h"
#include "compile/c_function.h"
#include "compile/compiler.h"

const Compiler *const compilers[COMPILER_COUNT] = {
    [COMPILER_NVRTC] = &compiler_nvrtc,
    [COMPILER_NVCC] = &compiler_nvcc,
    [COMPILER_HOST] = &compiler_host,
    [COMPILER_C] = &compiler_c,
};

void toolchain_close(Toolchain *toolchain) {
    digest_map_free(&toolchain->sources);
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

void toolchain_brace(CompilerKind kind) {
    if (compilers[kind]->brace)
        compilers[kind]->brace();
}

bool toolchain_add_sources(Toolchain *toolchain, const Unit *unit, Sources which, Pairs *files,
                           Arena *arena, Error *error) {
    SCOPED(scan_free) Scan scan = {0};
    bool asks_compiler = which == SOURCES_ALL && unit->compiler == COMPILER_C;
    Digest key =
        DIGEST(toolchain->folder, unit->source, text_join(&scan.arena, unit->include, "\n"),
               asks_compiler ? text_join(&scan.arena, unit->flags, "\n") : "named");
    Pairs *known = digest_map_get(&toolchain->sources, key);
    if (!known) {
        if (!scan_unit(&scan, toolchain->folder, unit, error) ||
            (asks_compiler &&
             !c_add_dependencies(toolchain->folder, unit, &scan.files, &scan.arena, error)))
            return false;
        known = arena_copy(&toolchain->arena, &scan.files, sizeof scan.files);
        schema_own(&as_pairs, known, &toolchain->arena);
        digest_map_set(&toolchain->sources, key, known);
    }
    if (files->count)
        pairs_merge(files, arena, *known);
    else
        EACH(file, *known)
            *LIST_ADD(arena, files) = *file;
    return true;
}

const char *toolchain_changed_file(const Toolchain *toolchain, Pairs files) {
    SCOPED_ARENA(arena);
    EACH(file, files)
        if (!text_equal(file_text_digest(path_join(&arena, toolchain->folder, file->name)).hex,
                        file->text))
            return file->name;
    return NULL;
}

Unit unit_for_target(Unit unit, Target target) {
    unit.compiler = target_compiler(target);
    if (!unit.arch || unit.compiler == COMPILER_HOST)
        unit.arch = target.arch;
    return unit;
}

CompilerKind target_compiler(Target target) {
    return text_equal(target.arch, "host") ? COMPILER_HOST
           : target.nvcc                   ? COMPILER_NVCC
                                           : COMPILER_NVRTC;
}
