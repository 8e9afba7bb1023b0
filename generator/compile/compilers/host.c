/* The system's compilers: C++ for kernels on the host device, and C for references. */
#include "base/embedded.h"
#include "base/file.h"
#include "base/process.h"
#include "compile/c_function.h"
#include "compile/compilers/compiler.h"

#include <string.h>

/* Part of the compiler's name in stores and lock files. Change it when an edit to the headers
 * changes what an existing kernel compiles to. */
#define HEADERS_REVISION "cfc97973"

static const char *open_program(Toolchain *toolchain, const char *variable, const char *name,
                                Error *error) {
    Arena *arena = &toolchain->arena;
    Strings argv = process_program(arena, variable, name);
    CommandOutput output;
    strings_add(&argv, arena, "--version");
    if (!process_succeed(&(Command){argv, .package = "build-essential"}, arena, &output, error))
        return NULL;
    return arena_copy(arena, output.out, strcspn(output.out, "\n"));
}

/* The name under which the C++ compiler finds an embedded file; NULL if it needs no such file. */
static const char *header_name(const char *path) {
    if (text_starts_with(path, "generator/compile/host/"))
        return path + strlen("generator/compile/");
    return text_ends_with(path, "/host_module.h") ? path + strlen("generator/")
                                                  : compilation_header_name(path);
}

static const char *headers_folder(const Toolchain *toolchain, Arena *arena) {
    return arena_format(arena, "%s/headers-%s", toolchain->cache, embedded_build);
}

static bool write_header(const char *folder, const char *name, const char *text, Error *error) {
    SCOPED_ARENA(arena);
    const char *path = path_join(&arena, folder, name);
    return digest_equal(file_text_digest(path), digest_of_text(text)) ||
           file_write_text(path, text, error);
}

static bool write_headers(const char *folder, Error *error) {
    static const char half[] = "#include \"host/half.h\"\n";
    bool written = write_header(folder, "cuda_fp16.h", half, error) &&
                   write_header(folder, "cuda_bf16.h", half, error) &&
                   write_header(folder, "cuda_fp8.h", "#include \"host/fp8.h\"\n", error) &&
                   write_header(folder, "cuComplex.h", "#include \"host/complex.h\"\n", error) &&
                   write_header(folder, "cuda_runtime.h", "", error) &&
                   write_header(folder, "cuda.h", "", error) &&
                   write_header(folder, "device_launch_parameters.h", "", error);
    for (const Embedded *file = embedded_files; written && file->path; file++) {
        const char *name = header_name(file->path);
        written = !name || write_header(folder, name, file->text, error);
    }
    return written;
}

static const char *open_host(Toolchain *toolchain, Error *error) {
    const char *version = open_program(toolchain, "CXX", "c++", error);
    bool ready = version && write_headers(headers_folder(toolchain, &toolchain->arena), error);
    return ready ? arena_format(&toolchain->arena, "%s, with headers " HEADERS_REVISION, version)
                 : NULL;
}

static const char *open_c(Toolchain *toolchain, Error *error) {
    return open_program(toolchain, "CC", "cc", error);
}

static const char *gpu_only_header(const Scan *scan) {
    Strings starts = STRINGS("cub/", "cuda/", "thrust/", "cooperative_groups", "mma.h",
                             "cuda_pipeline", "curand");
    for (size_t i = 0; i < scan->foreign.count; i++)
        for (size_t k = 0; k < starts.count; k++)
            if (text_starts_with(scan->foreign.items[i], starts.items[k]))
                return scan->foreign.items[i];
    return NULL;
}

/* `extern __shared__` arrays are thread-local symbols that nothing defines. */
static bool alias_dynamic_shared(Arena *arena, const char *object, Strings *link, Error *error) {
    CommandOutput output;
    if (!process_succeed(
            &(Command){STRINGS("nm", "-u", "-f", "sysv", object), .package = "binutils"}, arena,
            &output, error))
        return false;
    Strings lines = text_split(arena, output.out, "\n");
    for (size_t i = 0; i < lines.count; i++)
        if (strstr(lines.items[i], " TLS|"))
            strings_add(link, arena,
                        arena_format(arena, "-Wl,--defsym=%.*s=gs_dynamic_shared",
                                     (int)strcspn(lines.items[i], " |"), lines.items[i]));
    return true;
}

/* Of flags meant for NVRTC, only macros and folders mean anything here. */
static void add_portable_options(const Compilation *compilation, Strings *argv) {
    Strings options = {0};
    compilation_add_options(compilation, &options);
    for (size_t i = 0; i < options.count; i++)
        if (options.items[i][0] == '-' && options.items[i][1] && strchr("IDU", options.items[i][1]))
            strings_add(argv, compilation->arena, options.items[i]);
}

static bool build_kernel(Compilation *compilation, const char *folder, const char *library,
                         bool *built, Error *error) {
    Arena *arena = compilation->arena;
    const char *headers = headers_folder(compilation->toolchain, arena);
    const char *source = path_join(arena, folder, "kernel.cpp");
    const char *object = path_join(arena, folder, "kernel.o");
    Strings compile = process_program(arena, "CXX", "c++");
    Strings link = compilation->unit->hosted ? process_program(arena, "CXX", "c++")
                                             : process_program(arena, "CC", "cc");
    strings_extend(
        &compile, arena,
        STRINGS("-std=c++20", "-O2", "-w", "-H", "-pipe", "-fPIC", "-fvisibility=hidden",
                "-fno-gnu-unique", "-fno-exceptions", "-fno-rtti", "-fno-threadsafe-statics",
                "-fno-extern-tls-init", "-fno-strict-aliasing", "-U_FORTIFY_SOURCE",
                "-fsanitize=alignment", "-fsanitize-undefined-trap-on-error", "-include",
                path_join(arena, headers, "host/cuda.h"), "-iquote",
                path_folder(arena, compilation->unit->source), "-c", source, "-o", object));
    add_portable_options(compilation, &compile);
    strings_extend(&compile, arena, STRINGS("-I", headers));
    if (compilation->unit->hosted)
        strings_extend(&compile, arena,
                       STRINGS("-fexceptions", "-frtti", "-include",
                               path_join(arena, headers, "host/runtime.h")));
    if (compilation->unit->traced)
        strings_extend(
            &compile, arena,
            STRINGS("-fsanitize=thread", "-include", path_join(arena, headers, "host/trace.h")));
    strings_extend(&link, arena,
                   STRINGS("-shared", "-s", "-Wl,-z,defs", object, "-o", library, "-lm"));
    c_add_linking(&(Unit){.libs = compilation->unit->libs}, ".", &link, arena);
    if (!file_write_text(source, compilation_with_exports(compilation), error) ||
        !compilation_run(compilation, compile, NULL, built, error))
        return false;
    const char *foreign = gpu_only_header(compilation->scan);
    if (!*built && foreign)
        compilation->log = arena_format(
            arena, "error: the host device cannot run <%s>; tune this kernel on a GPU", foreign);
    return !*built || (alias_dynamic_shared(arena, object, &link, error) &&
                       compilation_run(compilation, link, NULL, built, error));
}

/* The library is loaded from the cache, so it must remember where each of its own ones is. */
static void add_c_options(const Compilation *compilation, Strings *argv) {
    Arena *arena = compilation->arena;
    const char *toolkit = compilation->unit->uses_cuda ? toolkit_find(arena, &(Error){0}) : NULL;
    const char *libraries =
        toolkit ? path_folder(arena, toolkit_library(arena, toolkit, "nvrtc")) : NULL;
    strings_extend(argv, arena, STRINGS("-x", "none"));
    compilation_add_options(compilation, argv);
    Strings headers = toolkit ? toolkit_includes(arena, toolkit) : (Strings){0};
    EACH(folder, headers)
        strings_extend(argv, arena, STRINGS("-isystem", *folder));
    if (toolkit)
        strings_extend(argv, arena,
                       STRINGS("-L", libraries, "-Xlinker", "-rpath", "-Xlinker", libraries));
    c_add_linking(compilation->unit, ".", argv, arena);
}

static bool build_c(Compilation *compilation, const char *folder, const char *library, bool *built,
                    Error *error) {
    (void)folder;
    Strings argv = process_program(compilation->arena, "CC", "cc");
    strings_extend(&argv, compilation->arena,
                   STRINGS("-O3", "-H", "-fPIC", "-shared", "-Werror=implicit-function-declaration",
                           "-Werror=int-conversion", "-Wl,-z,defs,-Bsymbolic", "-x", "c", "-", "-o",
                           library, "-lm"));
    add_c_options(compilation, &argv);
    return compilation_run(compilation, argv, compilation->unit->text, built, error);
}

static bool compile_library(Compilation *compilation, Error *error) {
    const char *folder = folder_temporary(compilation->arena, compilation->toolchain->cache, error);
    if (!folder)
        return false;
    const char *library = path_join(compilation->arena, folder, "module.so");
    bool is_c = compilation->unit->compiler == COMPILER_C;
    bool built = false;
    bool worked = (is_c ? build_c : build_kernel)(compilation, folder, library, &built, error) &&
                  (!built || file_read(library, &compilation->binary, error));
    folder_remove(folder);
    return worked;
}

const Compiler compiler_host = {open_host, compile_library};
const Compiler compiler_c = {open_c, compile_library};
