#include "compile/toolchain.h"

#include "base/file.h"
#include "compile/c_function.h"
#include "compile/compilers/compiler.h"
#include "compile/source/comments.h"

#include <stdlib.h>
#include <string.h>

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
    if (compiler_needs_toolkit(kind) && !toolchain->toolkit &&
        !(toolchain->toolkit = toolkit_find(&toolchain->arena, error)))
        return NULL;
    if (!toolchain->versions[kind])
        toolchain->versions[kind] = compilers[kind]->open(toolchain, error);
    return toolchain->versions[kind];
}

void toolchain_warm_up(CompilerKind kind) {
    if (compilers[kind]->warm_up)
        compilers[kind]->warm_up();
}

/* Such as the file of -include, --pre-include= or @, or a library or a second source by its path.
 */
static void add_named_files(const Toolchain *toolchain, Strings words, Strings *parts,
                            Arena *arena) {
    EACH(word, words) {
        const char *name = strchr(*word, '=') ? strchr(*word, '=') + 1 : *word + (**word == '@');
        name += text_starts_with(name, "-include") ? strlen("-include") : 0;
        Digest digest = digest_of_file(path_join(arena, toolchain->folder, name));
        if (digest.hex[0])
            strings_add(parts, arena, arena_text(arena, digest.hex));
    }
}

static void add_variables(Strings *parts, Arena *arena) {
    Strings variables = STRINGS(COMPILER_VARIABLES);
    Strings programs = STRINGS("CC", "CXX");
    EACH(name, variables)
        if (getenv(*name))
            strings_extend(parts, arena, STRINGS(*name, getenv(*name)));
    EACH(name, programs)
        if (getenv(*name) && strstr(getenv(*name), " -"))
            strings_extend(parts, arena, STRINGS(*name, strstr(getenv(*name), " -")));
}

Digest toolchain_surroundings(Toolchain *toolchain, const Unit *unit) {
    SCOPED_ARENA(arena);
    Digest key = DIGEST(toolchain->folder, text_join(&arena, unit->flags, "\n"),
                        text_join(&arena, unit->libs, "\n"));
    Digest *known = digest_map_get(&toolchain->sources, key);
    Strings parts = {0};
    if (known)
        return *known;
    add_variables(&parts, &arena);
    add_named_files(toolchain, unit->flags, &parts, &arena);
    add_named_files(toolchain, unit->libs, &parts, &arena);
    known = arena_new(&toolchain->arena, 1, sizeof *known);
    *known = parts.count ? digest_of_text(text_join(&arena, parts, "\n")) : (Digest){0};
    digest_map_set(&toolchain->sources, key, known);
    return *known;
}

void toolchain_drop_comments(const Toolchain *toolchain, Pairs files, Arena *arena) {
    EACH(file, files) {
        const char *path = path_join(arena, toolchain->folder, file->name);
        if (text_equal(digest_of_file(path).hex, file->text))
            file->text = arena_text(arena, digest_of_code(path).hex);
    }
}

bool toolchain_add_sources(Toolchain *toolchain, const Unit *unit, Sources which, Pairs *files,
                           Arena *arena, Error *error) {
    SCOPED(scan_free) Scan scan = {0};
    bool asks_compiler = which != SOURCES_NAMED && unit->compiler == COMPILER_C;
    bool is_of_result = which == SOURCES_OF_RESULT;
    Digest around = is_of_result ? toolchain_surroundings(toolchain, unit) : (Digest){"none"};
    Digest key = DIGEST(
        toolchain->folder, unit->source, text_join(&scan.arena, unit->include, "\n"), around.hex,
        asks_compiler ? DIGEST(text_join(&scan.arena, unit->flags, "\n"),
                               map_text(&scan.arena, TYPED(as_pairs, &unit->defines)))
                            .hex
                      : "named");
    Pairs *known = digest_map_get(&toolchain->sources, key);
    if (!known) {
        if (!scan_unit(&scan, toolchain->folder, unit, error) ||
            (asks_compiler &&
             !c_add_dependencies(toolchain->folder, unit, &scan.files, &scan.arena, error)))
            return false;
        if (is_of_result)
            toolchain_drop_comments(toolchain, scan.files, &scan.arena);
        if (is_of_result && around.hex[0])
            pairs_set(&scan.files, &scan.arena, around.hex, "");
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
    EACH(file, files) {
        const char *path = path_join(&arena, toolchain->folder, file->name);
        if (!text_equal(digest_of_file(path).hex, file->text) &&
            !text_equal(digest_of_code(path).hex, file->text))
            return file->name;
    }
    return NULL;
}
