#include "compile/compilers/nvrtc_headers.h"

#include "base/embedded.h"
#include "base/file.h"
#include "compile/source/source.h"
#include "compile/source/tokens.h"

#include <string.h>

typedef struct {
    const char *names;
    const char *twin;     /* in cuda/std */
    const char *addition; /* in compile/headers: what that lacks */
    bool may_be_empty;    /* where the toolkit has no twin */
} Standard;

static const Standard standard[] = {
    {"stdint.h cstdint inttypes.h cinttypes", "cstdint", NULL, true},
    {"limits.h climits", "climits", NULL, true},
    {"float.h cfloat", "climits", "float.h", true},
    {"stddef.h cstddef", "cstddef", "stddef.h", true},
    {"math.h cmath", NULL, "math.h", true},
    {"type_traits", "type_traits", NULL, true},
    {"cstdlib", "cstdlib", "stdlib.h", true},
    {"stdlib.h sys/types.h cuda_runtime.h", NULL, "stdlib.h", true},
    {"cstring", "cstring", NULL, true},
    {"algorithm", "algorithm"},
    {"algorithm", "__algorithm_"},
    {"stdio.h cstdio string.h assert.h cassert stdbool.h device_launch_parameters.h", NULL, NULL,
     true},
};

/* In CUDA 13, and in CUDA 12. */
static const char *const typedef_homes[] = {
    "cuda/std/cstdint", "cuda/std/__cuda/cstdint_prelude.h",
    "cuda/std/detail/libcxx/include/__cuda/cstdint_prelude.h"};

/* These need nothing added. */
static const char twins[] =
    "array bit bitset complex concepts functional initializer_list iterator limits numbers numeric "
    "optional ratio span tuple utility variant";

typedef struct {
    const Compilation *compilation;
    Arena *arena;
    Headers headers;
    Strings toolkit;
} HeaderSet;

static void add(HeaderSet *set, const char *name, const char *text) {
    if (strings_find(set->headers.names, name) >= 0)
        return;
    strings_add(&set->headers.names, set->arena, name);
    strings_add(&set->headers.texts, set->arena, text);
}

static const char *toolkit_path(const HeaderSet *set, const char *name) {
    EACH(folder, set->toolkit)
        if (file_exists(path_join(set->arena, *folder, name)))
            return path_join(set->arena, *folder, name);
    return NULL;
}

static const char *addition_of(const Standard *row, Arena *arena) {
    return row->addition
               ? embedded_text(arena_format(arena, "generator/compile/headers/%s", row->addition))
               : "";
}

static bool is_included(const HeaderSet *set, const char *name) {
    return strings_find(set->compilation->scan->foreign, name) >= 0;
}

/* The libcu++ of CUDA 12 lacks some twins, and has private headers of those names. */
static void add_standard(HeaderSet *set, const char *name, const Standard *row) {
    Arena *arena = set->arena;
    const char *path = row->twin ? arena_format(arena, "cuda/std/%s", row->twin) : NULL;
    const char *twin = "";
    if (path && toolkit_path(set, path))
        twin = arena_format(arena,
                            "%snamespace cuda { namespace std {} }\n"
                            "namespace std { using namespace ::cuda::std; }\n",
                            source_shielded_include(set->compilation->unit, path, arena));
    else if (path && !(row->may_be_empty && is_included(set, name)))
        return;
    set->headers.uses_standard |=
        is_included(set, name) &&
        (row->twin || (row->addition && !text_equal(row->addition, "stdlib.h")));
    add(set, name, arena_format(arena, "%s%s", addition_of(row, arena), twin));
}

/* Under NVRTC alone, libcu++ makes the 64-bit types long long. */
static void add_types_of_nvcc(HeaderSet *set, const char *name) {
    const char *path = toolkit_path(set, name);
    SCOPED_BUFFER(text);
    if (!path || !file_read_text(path, &text, &(Error){0}) ||
        !strstr(text.data, "signed long long"))
        return;
    for (char *at = text.data; (at = strstr(at, "signed long long")); at++)
        if (strstr(at, "int64_t;") == at + strcspn(at, ";") - strlen("int64_t") ||
            at[strlen("signed long long")] == ';')
            memset(at + strlen("signed"), ' ', strlen(" long"));
    add(set, name, buffer_finish(&text, set->arena));
}

/* CUDA 12 aligns a tensor map to 64 bytes, and 13 to 128. A struct's layout may not depend on that.
 */
static void add_driver_header(HeaderSet *set) {
    static const char older[] = "alignas(64)";
    const char *path = toolkit_path(set, "cuda.h");
    SCOPED_BUFFER(text);
    const char *at = path && file_read_text(path, &text, &(Error){0})
                         ? strstr(text.data, "struct CUtensorMap_st")
                         : NULL;
    at = at ? memmem(at, strcspn(at, ";"), older, strlen(older)) : NULL;
    if (!at)
        return;
    add(set, "gridsmith/cuda.h",
        arena_format(set->arena, "%.*salignas(128)%s", (int)(at - text.data), text.data,
                     at + strlen(older)));
    add(set, "cuda.h",
        source_shielded_include(set->compilation->unit, "gridsmith/cuda.h", set->arena));
    set->headers.uses_toolkit = true;
}

/* NVRTC takes a header's byte order mark for a stray token. */
static void add_without_mark(HeaderSet *set, const char *name, const char *path) {
    SCOPED_BUFFER(text);
    if (file_read_text(path, &text, &(Error){0})) {
        add(set, name, buffer_finish(&text, set->arena));
        strings_add(&set->headers.folders, set->arena, path_folder(set->arena, path));
    }
}

/* A file of the user's own comes before a standard header of its name. */
static bool is_the_users(const HeaderSet *set, const char *name) {
    EACH(file, set->compilation->scan->files)
        if (text_equal(path_name(file->name), name) && !is_included(set, name))
            return true;
    return false;
}

static void add_library(HeaderSet *set, Library library) {
    Strings plain = text_split(set->arena, twins, " ");
    for (const Standard *row = standard; row < standard + COUNT_OF(standard); row++) {
        Strings names = text_split(set->arena, row->names, " ");
        EACH(name, names)
            if (!is_the_users(set, *name))
                add_standard(set, *name, row);
    }
    EACH(name, plain)
        if (!is_the_users(set, *name))
            add_standard(set, *name, &(Standard){.twin = *name});
    set->headers.uses_standard |= is_included(set, "cuda.h"); /* it includes <stdint.h> */
    if (is_included(set, "cuda.h"))
        add_driver_header(set);
    if (library == LIBRARY_IMPLIED || set->headers.uses_standard)
        for (size_t i = 0; i < COUNT_OF(typedef_homes); i++)
            add_types_of_nvcc(set, typedef_homes[i]);
}

Headers nvrtc_headers(const Compilation *compilation, Library library) {
    Arena *arena = compilation->arena;
    HeaderSet set = {compilation, arena,
                     .toolkit = toolkit_includes(arena, compilation->toolchain->toolkit)};
    for (const Embedded *file = embedded_files; compilation->unit->builtin && file->path; file++)
        if (compilation_header_name(file->path)) {
            add(&set, compilation_header_name(file->path), file->text);
            add(&set, path_name(file->path), file->text); /* as one of them includes another */
        }
    EACH(header, compilation->scan->marked)
        add_without_mark(&set, header->name, header->text);
    if (compilation->scan->foreign.count || library == LIBRARY_IMPLIED)
        add_library(&set, library);
    EACH(name, compilation->scan->foreign) {
        const char *path =
            strings_find(set.headers.names, *name) < 0 ? toolkit_path(&set, *name) : NULL;
        set.headers.uses_toolkit |= path || text_equal(*name, "cuda/std/cstdint");
        if (path)
            add(&set, *name, source_shielded_include(compilation->unit, path, arena));
    }
    strings_extend(&set.headers.folders, arena, set.toolkit);
    return set.headers;
}

bool nvrtc_has_standard(const char *name) {
    Token word = {name, (int)strlen(name)};
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (token_is_any(word, standard[i].names))
            return true;
    return token_is_any(word, twins);
}
