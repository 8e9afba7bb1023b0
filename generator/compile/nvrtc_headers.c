#include "compile/nvrtc_headers.h"

#include "base/embedded.h"
#include "base/file.h"
#include "compile/source.h"

#include <string.h>

typedef struct {
    const char *names;
    const char *twin;     /* in cuda/std */
    const char *addition; /* in compile/headers: what that lacks */
    const char *released; /* in compile/headers/0.1; "" for an empty file, and NULL for none */
} Standard;

static const Standard standard[] = {
    {"stdint.h cstdint inttypes.h cinttypes", "cstdint", NULL, "stdint.h"},
    {"limits.h climits", "climits", NULL, "limits.h"},
    {"float.h cfloat", "climits", "float.h", "float.h"},
    {"stddef.h cstddef", "cstddef", "stddef.h", "stdint.h"},
    {"math.h cmath", NULL, "math.h", "math.h"},
    {"type_traits", "type_traits", NULL, "type_traits"},
    {"cstdlib", "cstdlib", NULL, ""},
    {"cstring", "cstring", NULL, ""},
    {"algorithm", "algorithm"},
    {"algorithm", "__algorithm_"},
    {"stdio.h cstdio stdlib.h string.h assert.h cassert stdbool.h cuda_runtime.h "
     "device_launch_parameters.h",
     NULL, NULL, ""},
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
} Stock;

static void add(Stock *stock, const char *name, const char *text) {
    if (strings_find(stock->headers.names, name) >= 0)
        return;
    strings_add(&stock->headers.names, stock->arena, name);
    strings_add(&stock->headers.texts, stock->arena, text);
}

static const char *toolkit_path(const Stock *stock, const char *name) {
    EACH(folder, stock->toolkit)
        if (file_exists(path_join(stock->arena, *folder, name)))
            return path_join(stock->arena, *folder, name);
    return NULL;
}

static const char *ours(const Stock *stock, const char *folder, const char *name) {
    return name && name[0] ? embedded_text(arena_format(
                                 stock->arena, "generator/compile/headers/%s%s", folder, name))
                           : "";
}

static bool is_included(const Stock *stock, const char *name) {
    return strings_find(stock->compilation->scan->foreign, name) >= 0;
}

/* The libcu++ of CUDA 12 lacks some twins, and has private headers of those names. */
static void add_standard(Stock *stock, const char *name, const Standard *row, Library library) {
    Arena *arena = stock->arena;
    const char *path = row->twin ? arena_format(arena, "cuda/std/%s", row->twin) : NULL;
    const char *twin = "";
    if (path && toolkit_path(stock, path))
        twin = arena_format(arena,
                            "%snamespace cuda { namespace std {} }\n"
                            "namespace std { using namespace ::cuda::std; }\n",
                            source_shielded_include(stock->compilation->unit, path, arena));
    else if (path && !(row->released && is_included(stock, name)))
        return;
    stock->headers.uses_standard |= is_included(stock, name) && (row->twin || row->addition);
    if (library != LIBRARY_RELEASED)
        add(stock, name, arena_format(arena, "%s%s", ours(stock, "", row->addition), twin));
    else if (row->released && (is_included(stock, name) || text_equal(name, "limits.h")))
        add(stock, name, ours(stock, "0.1/", row->released));
}

/* Under NVRTC alone, libcu++ makes the 64-bit types long long. */
static void add_types_of_nvcc(Stock *stock, const char *name) {
    const char *path = toolkit_path(stock, name);
    SCOPED_BUFFER(text);
    if (!path || !file_read_text(path, &text, &(Error){0}) ||
        !strstr(text.data, "signed long long"))
        return;
    for (char *at = text.data; (at = strstr(at, "signed long long")); at++)
        if (strstr(at, "int64_t;") == at + strcspn(at, ";") - strlen("int64_t") ||
            at[strlen("signed long long")] == ';')
            memset(at + strlen("signed"), ' ', strlen(" long"));
    add(stock, name, buffer_finish(&text, stock->arena));
}

/* CUDA 12 aligns a tensor map to 64 bytes, and 13 to 128. A struct's layout may not depend on that.
 */
static void add_driver_header(Stock *stock) {
    static const char older[] = "alignas(64)";
    const char *path = toolkit_path(stock, "cuda.h");
    SCOPED_BUFFER(text);
    const char *at = path && file_read_text(path, &text, &(Error){0})
                         ? strstr(text.data, "struct CUtensorMap_st")
                         : NULL;
    at = at ? memmem(at, strcspn(at, ";"), older, strlen(older)) : NULL;
    if (!at)
        return;
    add(stock, "gridsmith/cuda.h",
        arena_format(stock->arena, "%.*salignas(128)%s", (int)(at - text.data), text.data,
                     at + strlen(older)));
    add(stock, "cuda.h",
        source_shielded_include(stock->compilation->unit, "gridsmith/cuda.h", stock->arena));
    stock->headers.uses_toolkit = true;
}

/* NVRTC takes a header's byte order mark for a stray token. */
static void add_without_mark(Stock *stock, const char *name, const char *path) {
    SCOPED_BUFFER(text);
    if (file_read_text(path, &text, &(Error){0})) {
        add(stock, name, buffer_finish(&text, stock->arena));
        strings_add(&stock->headers.folders, stock->arena, path_folder(stock->arena, path));
    }
}

/* A file of the user's own comes before a standard header of its name. */
static bool is_the_users(const Stock *stock, const char *name) {
    EACH(file, stock->compilation->scan->files)
        if (text_equal(path_name(file->name), name) && !is_included(stock, name))
            return true;
    return false;
}

static void add_library(Stock *stock, Library library) {
    Strings plain = text_split(stock->arena, twins, " ");
    for (const Standard *row = standard; row < standard + COUNT_OF(standard); row++) {
        Strings names = text_split(stock->arena, row->names, " ");
        EACH(name, names)
            if (!is_the_users(stock, *name))
                add_standard(stock, *name, row, library);
    }
    EACH(name, plain)
        if (!is_the_users(stock, *name))
            add_standard(stock, *name, &(Standard){.twin = *name}, library);
    stock->headers.uses_standard |= is_included(stock, "cuda.h"); /* it includes <stdint.h> */
    if (library == LIBRARY_RELEASED && is_included(stock, "cuda.h"))
        add(stock, "cuda.h", "");
    if (is_included(stock, "cuda.h"))
        add_driver_header(stock);
    if (library == LIBRARY_IMPLIED || (library == LIBRARY_TOOLKIT && stock->headers.uses_standard))
        for (size_t i = 0; i < COUNT_OF(typedef_homes); i++)
            add_types_of_nvcc(stock, typedef_homes[i]);
}

Headers nvrtc_headers(const Compilation *compilation, Library library) {
    Arena *arena = compilation->arena;
    Stock stock = {compilation, arena,
                   .toolkit = toolkit_includes(arena, compilation->toolchain->toolkit)};
    for (const Embedded *file = embedded_files; compilation->unit->builtin && file->path; file++)
        if (compilation_header_name(file->path)) {
            add(&stock, compilation_header_name(file->path), file->text);
            add(&stock, path_name(file->path), file->text); /* as one of them includes another */
        }
    EACH(header, compilation->scan->marked)
        add_without_mark(&stock, header->name, header->text);
    if (compilation->scan->foreign.count || library == LIBRARY_IMPLIED)
        add_library(&stock, library);
    EACH(name, compilation->scan->foreign) {
        const char *path =
            strings_find(stock.headers.names, *name) < 0 ? toolkit_path(&stock, *name) : NULL;
        stock.headers.uses_toolkit |= path || text_equal(*name, "cuda/std/cstdint");
        if (path)
            add(&stock, *name, source_shielded_include(compilation->unit, path, arena));
    }
    strings_extend(&stock.headers.folders, arena, stock.toolkit);
    return stock.headers;
}
