#include "compile/nvrtc_headers.h"

#include "base/embedded.h"
#include "base/file.h"
#include "compile/source.h"

/* NVRTC has no standard library. These stand in for the parts that kernels commonly include. */
static const struct {
    const char *name;
    const char
        *shim; /* in generator/compile/headers; NULL where NVRTC has what it offers built in */
} standard[] = {
    {"stdint.h", "stdint.h"},   {"cstdint", "stdint.h"},
    {"inttypes.h", "stdint.h"}, {"limits.h", "limits.h"},
    {"climits", "limits.h"},    {"float.h", "float.h"},
    {"cfloat", "float.h"},      {"math.h", "math.h"},
    {"cmath", "math.h"},        {"type_traits", "type_traits"},
    {"stddef.h", "stdint.h"},   {"cstddef", "stdint.h"},
    {"stdio.h", NULL},          {"cstdio", NULL},
    {"stdlib.h", NULL},         {"cstdlib", NULL},
    {"string.h", NULL},         {"cstring", NULL},
    {"assert.h", NULL},         {"cassert", NULL},
    {"stdbool.h", NULL},        {"cuda.h", NULL},
    {"cuda_runtime.h", NULL},   {"device_launch_parameters.h", NULL},
};

static void add(Headers *headers, Arena *arena, const char *name, const char *text) {
    strings_add(&headers->names, arena, name);
    strings_add(&headers->texts, arena, text);
}

static bool add_standard(Headers *headers, Arena *arena, const char *name) {
    for (size_t i = 0; i < COUNT_OF(standard); i++)
        if (text_equal(name, standard[i].name)) {
            const char *shim = standard[i].shim;
            if (strings_find(headers->names, name) >= 0)
                return true;
            if (shim && text_equal(shim, "stdint.h")) /* which includes it */
                add_standard(headers, arena, "limits.h");
            add(headers, arena, name,
                shim ? embedded_text(path_join(arena, "generator/compile/headers", shim)) : "");
            return true;
        }
    return false;
}

static void add_from_toolkit(Headers *headers, const Compilation *compilation, Strings folders,
                             const char *name) {
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = path_join(compilation->arena, folders.items[i], name);
        if (file_exists(path)) {
            add(headers, compilation->arena, name,
                source_shielded_include(compilation->unit, path, compilation->arena));
            headers->uses_toolkit = true;
            return;
        }
    }
}

/* NVRTC takes a header's byte order mark for a stray token. */
static void add_without_mark(Headers *headers, Arena *arena, const char *name, const char *path) {
    SCOPED_BUFFER(text);
    Error unreadable;
    if (file_read_text(path, &text, &unreadable)) {
        add(headers, arena, name, buffer_finish(&text, arena));
        strings_add(&headers->folders, arena, path_folder(arena, path));
    }
}

Headers nvrtc_headers(const Compilation *compilation) {
    Arena *arena = compilation->arena;
    const Scan *scan = compilation->scan;
    Strings toolkit = toolkit_includes(arena, compilation->toolchain->toolkit);
    Headers headers = {0};
    for (const Embedded *file = embedded_files; file->path; file++)
        if (compilation_header_name(file->path))
            add(&headers, arena, compilation_header_name(file->path), file->text);
    EACH(header, scan->marked)
        add_without_mark(&headers, arena, header->name, header->text);
    for (size_t i = 0; i < scan->foreign.count; i++)
        if (!add_standard(&headers, arena, scan->foreign.items[i]))
            add_from_toolkit(&headers, compilation, toolkit, scan->foreign.items[i]);
    strings_extend(&headers.folders, arena, toolkit);
    return headers;
}
