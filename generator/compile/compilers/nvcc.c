/* nvcc, for sources that NVRTC cannot compile, such as those with host code or standard headers. */
#include "base/embedded.h"
#include "base/file.h"
#include "base/process.h"
#include "compile/c_function.h"
#include "compile/compilers/compiler.h"
#include "compile/source/source.h"

#include <string.h>

static bool takes_seed; /* without which names in a cubin differ from run to run */

static const char *program_of(const Toolchain *toolchain, Arena *arena) {
    return path_join(arena, toolchain->toolkit, "bin/nvcc");
}

static const char *open_nvcc(Toolchain *toolchain, Error *error) {
    Arena *arena = &toolchain->arena;
    CommandOutput output;
    Command command = {STRINGS(program_of(toolchain, arena), "--version"),
                       .package = "the whole CUDA toolkit, or gridsmith-cuda[cu13]"};
    if (!process_succeed(&command, arena, &output, error))
        return NULL;
    CommandOutput help;
    command.argv.items[1] = "--help";
    if (!process_succeed(&command, arena, &help, error))
        return NULL;
    takes_seed = strstr(help.out, "-frandom-seed") != NULL;
    const char *version = strstr(output.out, ", V");
    version = version ? version + 3 : output.out;
    return arena_format(arena, "nvcc %.*s", (int)strcspn(version, "\n"), version);
}

/* nvcc has no name expressions. A pointer to each thing makes the PTX spell out its name. */
static const char *with_pointers(const Compilation *compilation, size_t *count) {
    SCOPED_BUFFER(text);
    buffer_put(&text,
               source_pragma_constants(compilation->unit, compilation->text, compilation->arena));
    buffer_put(&text, compilation->text);
    EACH(kernel, compilation->unit->kernels)
        buffer_format(&text, "__device__ void *gs_name_%zu = (void *)%s;\n", (*count)++, *kernel);
    EACH(variable, compilation->unit->variables)
        buffer_format(&text, "__device__ void *gs_name_%zu = (void *)&%s;\n", (*count)++,
                      *variable);
    return buffer_finish(&text, compilation->arena);
}

static void read_names(Compilation *compilation, const char *ptx, size_t count) {
    for (size_t i = 0; i < count; i++) {
        const char *label = arena_format(compilation->arena, " gs_name_%zu = ", i);
        const char *name = strstr(ptx, label);
        name = name ? name + strlen(label) : "";
        name += text_starts_with(name, "generic(") ? strlen("generic(") : 0;
        strings_add(&compilation->names, compilation->arena,
                    arena_copy(compilation->arena, name, strcspn(name, ");")));
    }
}

static bool run_nvcc(Compilation *compilation, Strings mode, const char *input, const char *output,
                     bool *succeeded, Error *error) {
    Arena *arena = compilation->arena;
    Strings argv = {0};
    strings_extend(&argv, arena,
                   STRINGS(program_of(compilation->toolchain, arena), "-Xcompiler=-H", "-I",
                           path_folder(arena, compilation->unit->source), "-o", output, input));
    if (takes_seed)
        strings_add(&argv, arena, "-frandom-seed=gridsmith");
    compilation_add_options(compilation, &argv);
    strings_extend(&argv, arena, mode);
    return compilation_run(compilation, argv, NULL, succeeded, error);
}

static bool compile_in(Compilation *compilation, const char *folder, Error *error) {
    Arena *arena = compilation->arena;
    const char *source = path_join(arena, folder, "kernel.cu");
    const char *ptx = path_join(arena, folder, "kernel.ptx");
    const char *cubin = path_join(arena, folder, "kernel.cubin");
    const char *target = compilation->unit->target;
    SCOPED_BUFFER(text);
    size_t names = 0;
    bool compiled = false;
    if (!file_write_text(source, with_pointers(compilation, &names), error) ||
        !run_nvcc(compilation, STRINGS("-ptx", "-arch", target), source, ptx, &compiled, error) ||
        (compiled &&
         !run_nvcc(compilation, STRINGS("-cubin", "-arch", target), ptx, cubin, &compiled, error)))
        return false;
    if (!compiled)
        return true;
    if (!file_read(ptx, &text, error))
        return false;
    compilation->ptx = buffer_finish(&text, arena);
    read_names(compilation, compilation->ptx, names);
    return file_read(compilation->unit->ptx ? ptx : cubin, &compilation->binary, error);
}

/* The object shows only its launchers, and holds its own copy of the CUDA runtime and of the C++
 * library. Code that no launcher reaches is dropped, so what only `main` calls need not be linked.
 */
static Strings object_options(const Compilation *compilation) {
    Arena *arena = compilation->arena;
    const Unit *unit = compilation->unit;
    const char *libraries =
        path_folder(arena, toolkit_library(arena, compilation->toolchain->toolkit, "nvrtc"));
    Strings options = {0};
    strings_extend(
        &options, arena,
        STRINGS(
            "-shared", "-O2", "--no-device-link", "--cudadevrt=none",
            arena_format(arena, "-gencode=arch=compute_%s,code=%s", unit->target + strlen("sm_"),
                         unit->target),
            "-Xcompiler=-fPIC,-fvisibility=hidden,-fno-gnu-unique",
            "-Xcompiler=-ffunction-sections,-fdata-sections",
            "-Xcompiler=-static-libstdc++,-static-libgcc",
            "-Xlinker=-s,-Bsymbolic,--gc-sections,--as-needed,--exclude-libs=ALL,--no-undefined",
            "-L", libraries, "-L", path_join(arena, libraries, "stubs")));
    if (unit->libs.count)
        strings_extend(&options, arena, STRINGS("-Xlinker", "-rpath", "-Xlinker", libraries));
    c_add_linking(&(Unit){.libs = unit->libs}, ".", &options, arena);
    return options;
}

static bool compile_object_in(Compilation *compilation, const char *folder, Error *error) {
    Arena *arena = compilation->arena;
    const char *source = path_join(arena, folder, "kernel.cu");
    const char *object = path_join(arena, folder, "launcher.so");
    const char *declarations = embedded_text("generator/runtime/host_module.h");
    const char *text =
        arena_format(arena, "%s%s%s", strchr(strstr(declarations, "#pragma once"), '\n'),
                     source_pragma_constants(compilation->unit, compilation->text, arena),
                     compilation_with_exports(compilation));
    bool compiled = false;
    return file_write_text(source, text, error) &&
           run_nvcc(compilation, object_options(compilation), source, object, &compiled, error) &&
           (!compiled || file_read(object, &compilation->binary, error));
}

static bool compile_nvcc(Compilation *compilation, Error *error) {
    const char *folder = folder_temporary(compilation->arena, compilation->toolchain->cache, error);
    bool worked = folder && (compilation->unit->hosted ? compile_object_in
                                                       : compile_in)(compilation, folder, error);
    if (folder)
        folder_remove(folder);
    return worked;
}

const Compiler compiler_nvcc = {open_nvcc, compile_nvcc};
