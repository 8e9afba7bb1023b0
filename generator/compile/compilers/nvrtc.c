/* NVRTC, loaded at run time. */
#include "base/file.h"
#include "base/pages.h"
#include "base/process.h"
#include "compile/compilers/nvrtc_headers.h"
#include "model/place.h"

#include <dlfcn.h>
#include <regex.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* clang-format off */
#define NVRTC_FUNCTIONS(X)                                                                         \
    X(Version, (int *, int *))                                                                     \
    X(CreateProgram, (void **, const char *, const char *, int, const char **, const char **))     \
    X(DestroyProgram, (void **))                                                                   \
    X(AddNameExpression, (void *, const char *))                                                   \
    X(CompileProgram, (void *, int, const char **))                                                \
    X(GetLoweredName, (void *, const char *, const char **))                                       \
    X(GetProgramLogSize, (void *, size_t *))                                                       \
    X(GetProgramLog, (void *, char *))                                                             \
    X(GetCUBINSize, (void *, size_t *))                                                            \
    X(GetCUBIN, (void *, char *))                                                                  \
    X(GetPTXSize, (void *, size_t *))                                                              \
    X(GetPTX, (void *, char *))                                                                    \
    X(GetNumSupportedArchs, (int *))                                                               \
    X(GetSupportedArchs, (int *))

static struct {
#define MEMBER(name, parameters) int (*name) parameters;
    NVRTC_FUNCTIONS(MEMBER)
} nvrtc;
/* clang-format on */

/* What nvcc's own cuda_runtime.h brings in. */
static const char implied_includes[] =
    "#include <cstdint>\n#include <cstddef>\n#include <cmath>\n#include <utility>\n"
    "#define cudaGridDependencySynchronize() asm volatile(\"griddepcontrol.wait;\" ::: "
    "\"memory\")\n"
    "#define cudaTriggerProgrammaticLaunchCompletion() asm "
    "volatile(\"griddepcontrol.launch_dependents;\")\n";

enum { NVRTC_OUT_OF_MEMORY = 1, OLDEST_OFFERED = 75 };

static const char prologue[] = "#define INFINITY __builtin_bit_cast(float, 0x7F800000)\n"
                               "#define NAN __builtin_bit_cast(float, 0x7FC00000)\n";

static void fetch(void *program, int (*size_of)(void *, size_t *), int (*get)(void *, char *),
                  Buffer *out) {
    size_t size = 0;
    size_of(program, &size);
    get(program, buffer_extend(out, size));
}

/* NVRTC opens its built-ins by bare name, which finds them only if they are loaded already. */
static bool load_library(const char *path, Arena *arena, Error *error) {
    Strings beside = folder_list(arena, path_folder(arena, path), "");
    for (size_t i = 0; i < beside.count; i++)
        if (text_starts_with(path_name(beside.items[i]),
                             arena_format(arena, "libnvrtc-builtins.so%s", strrchr(path, '.'))))
            dlopen(beside.items[i], RTLD_NOW);
    void *library = dlopen(path, RTLD_NOW);
    bool complete = library != NULL;
#define RESOLVE(name, parameters)                                                                  \
    complete = complete && (*(void **)&nvrtc.name = dlsym(library, "nvrtc" #name));
    NVRTC_FUNCTIONS(RESOLVE)
    return complete || fail(error, ERROR_MISSING,
                            "cannot load NVRTC: %s; reinstall the CUDA toolkit", dlerror());
}

/* 1204 for 12.4. */
static int release(void) {
    int major = 0;
    int minor = 0;
    nvrtc.Version(&major, &minor);
    return 100 * major + minor;
}

static Strings supported_archs(Arena *arena) {
    int count = 0;
    nvrtc.GetNumSupportedArchs(&count);
    int *numbers = arena_new(arena, (size_t)count, sizeof *numbers);
    nvrtc.GetSupportedArchs(numbers);
    Strings archs = {0};
    for (int i = 0; i < count; i++)
        strings_add(&archs, arena, arena_format(arena, "sm_%d", numbers[i]));
    return archs;
}

/* Of those that only later releases have, the ones that this one takes. */
static Strings known_options;

/* Options are read in turn, and before any source, so the first that is unknown is the one named.
 */
bool nvrtc_takes_option(const char *option) {
    static const char unknown[] = "--gridsmith-probe";
    SCOPED_BUFFER(log);
    void *program = NULL;
    nvrtc.CreateProgram(&program, "", "probe.cu", 0, NULL, NULL);
    nvrtc.CompileProgram(program, 2, STRINGS(option, unknown).items);
    fetch(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log);
    nvrtc.DestroyProgram(&program);
    return strstr(buffer_text(&log), unknown) != NULL;
}

/* Without --no-cache, a release that has a cache starts CUDA for it. */
static void find_known_options(void) {
    static const char *known[2];
    Strings wanted = STRINGS("-frandom-seed=gridsmith", "--no-cache");
    known_options = (Strings){known};
    EACH(option, wanted)
        if (nvrtc_takes_option(*option))
            known[known_options.count++] = *option;
}

/* Only the banner of generated PTX has the patch level. This also warms NVRTC for workers. */
static const char *open_nvrtc(Toolchain *toolchain, Error *error) {
    Arena *arena = &toolchain->arena;
    if (!load_library(toolkit_library(arena, toolchain->toolkit, "nvrtc"), arena, error))
        return NULL;
    if (release() < 1204) {
        error_set(error, ERROR_MISSING, "the toolkit under %s is CUDA %d.%d; install 12.4 or later",
                  toolchain->toolkit, release() / 100, release() % 100);
        return NULL;
    }
    SCOPED_BUFFER(ptx);
    void *program = NULL;
    Strings options = {0};
    find_known_options();
    strings_extend(&options, arena, known_options);
    strings_add(&options, arena, "--minimal");
    nvrtc.CreateProgram(&program, "__global__ void probe() {}", "probe.cu", 0, NULL, NULL);
    nvrtc.CompileProgram(program, (int)options.count, options.items);
    fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &ptx);
    nvrtc.DestroyProgram(&program);
    const char *version = strstr(buffer_text(&ptx), ", V");
    if (!version) {
        error_set(error, ERROR_MISSING,
                  "the NVRTC under %s cannot compile an empty kernel; reinstall the CUDA toolkit",
                  toolchain->toolkit);
        return NULL;
    }
    return arena_format(arena, "nvrtc %.*s", (int)strcspn(version + 3, "\n"), version + 3);
}

/* Warning 47 is for a macro that is defined again, as the toolkit does with those of our shims. */
static Strings options_for(const Compilation *compilation, const Headers *headers, const char *arch,
                           bool minimal) {
    Arena *arena = compilation->arena;
    Strings options = {0};
    strings_extend(&options, arena,
                   STRINGS(arena_format(arena, "-arch=%s", arch), "-Xcudafe=--trace_includes",
                           "--diag-suppress=47"));
    strings_extend(&options, arena, known_options);
    if (compilation->declares_host_functions)
        strings_add(&options, arena, "-default-device");
    if (minimal)
        strings_add(&options, arena, "--minimal");
    compilation_add_options(compilation, &options);
    for (size_t i = 0; i < headers->folders.count; i++)
        strings_add(&options, arena, arena_format(arena, "-I%s", headers->folders.items[i]));
    return options;
}

/* The trace of includes goes to standard error, not to the log. */
static bool compile_traced(Compilation *compilation, void *program, Strings options) {
    int trace = process_memory_file();
    int saved = dup(STDERR_FILENO);
    dup2(trace, STDERR_FILENO);
    int status = nvrtc.CompileProgram(program, (int)options.count, options.items);
    dup2(saved, STDERR_FILENO);
    close(saved);
    Strings lines = text_split(compilation->arena, process_drain(trace, compilation->arena), "\n");
    for (size_t i = 0; i < lines.count; i++)
        strings_add(&compilation->included, compilation->arena,
                    lines.items[i] + strspn(lines.items[i], " "));
    compilation->interrupted = status == NVRTC_OUT_OF_MEMORY;
    return status == 0;
}

static Strings name_expressions(const Compilation *compilation) {
    Arena *arena = compilation->arena;
    Strings names = {0};
    strings_extend(&names, arena, compilation->unit->kernels);
    EACH(variable, compilation->unit->variables)
        strings_add(&names, arena, arena_format(arena, "&%s", *variable));
    return names;
}

static void collect(Compilation *compilation, void *program, Strings expressions) {
    for (size_t i = 0; i < expressions.count; i++) {
        const char *lowered = "";
        nvrtc.GetLoweredName(program, expressions.items[i], &lowered);
        strings_add(&compilation->names, compilation->arena,
                    arena_text(compilation->arena, lowered));
    }
    if (compilation->unit->ptx) {
        fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &compilation->binary);
        return;
    }
    SCOPED_BUFFER(ptx);
    fetch(program, nvrtc.GetCUBINSize, nvrtc.GetCUBIN, &compilation->binary);
    fetch(program, nvrtc.GetPTXSize, nvrtc.GetPTX, &ptx);
    compilation->ptx = buffer_finish(&ptx, compilation->arena);
}

static bool attempt(Compilation *compilation, const Headers *headers, const char *preamble,
                    const char *arch, bool minimal) {
    Arena *arena = compilation->arena;
    Strings expressions = name_expressions(compilation);
    SCOPED_BUFFER(log);
    void *program = NULL;
    nvrtc.CreateProgram(&program,
                        arena_format(arena, "%s%s%s", prologue, preamble, compilation->text),
                        compilation->unit->source, (int)headers->names.count, headers->texts.items,
                        headers->names.items);
    for (size_t i = 0; i < expressions.count; i++)
        nvrtc.AddNameExpression(program, expressions.items[i]);
    bool compiled =
        compile_traced(compilation, program, options_for(compilation, headers, arch, minimal));
    fetch(program, nvrtc.GetProgramLogSize, nvrtc.GetProgramLog, &log);
    compilation->log = buffer_finish(&log, arena);
    if (compiled)
        collect(compilation, program, expressions);
    nvrtc.DestroyProgram(&program);
    return compiled;
}

/* --minimal is quicker, but leaves out things that some sources need. */
static bool compile_with(Compilation *compilation, Library library, const char *arch) {
    Headers headers = nvrtc_headers(compilation, library);
    const char *preamble = library == LIBRARY_IMPLIED ? implied_includes : "";
    return (!headers.uses_toolkit && attempt(compilation, &headers, preamble, arch, true)) ||
           attempt(compilation, &headers, preamble, arch, false);
}

static bool lacks_implied_name(const char *log) {
    regex_t lack;
    regcomp(
        &lack,
        "identifier \"(u?int[a-z0-9_]*_t|[A-Z0-9]+_(MAX|MIN|C)|M_[A-Z0-9_]+|HUGE_VALF?|offsetof|"
        "cudaGridDependencySynchronize|cudaTriggerProgrammaticLaunchCompletion)\" "
        "is undefined|namespace \"std\" has no",
        REG_EXTENDED | REG_NOSUB);
    bool lacks = regexec(&lack, log, 0, NULL, 0) == 0;
    regfree(&lack);
    return lacks;
}

static bool compile_for(Compilation *compilation, const char *arch) {
    if (compile_with(compilation, LIBRARY_TOOLKIT, arch))
        return true;
    if (!compilation->declares_host_functions && strstr(compilation->log, "-default-device")) {
        compilation->declares_host_functions = true;
        return compile_for(compilation, arch);
    }
    return lacks_implied_name(compilation->log) && compile_with(compilation, LIBRARY_IMPLIED, arch);
}

/* What follows the line that names the target. */
static const char *body_of(const Buffer *ptx) {
    const char *target = strstr(buffer_text(ptx), "\n.target");
    return target ? target + 1 + strcspn(target + 1, "\n") : "";
}

/* The PTX that ships must be the code that was checked, which is what the tuned cubin was assembled
 * from. It is marked for an older architecture only if that one compiles to the very same, so no
 * source or header can have taken another path there. */
static void widen_ptx(Compilation *compilation, Strings older_archs) {
    EACH(arch, older_archs) {
        if (!compilation->binary.size)
            return;
        Compilation older = *compilation;
        older.binary = (Buffer){0};
        older.names = older.included = (Strings){0};
        bool is_offered = arch_number(*arch) == OLDEST_OFFERED ||
                          (arch_number(*arch) > OLDEST_OFFERED && text_ends_with(*arch, "0"));
        if (is_offered && compile_for(&older, *arch) &&
            text_equal(body_of(&older.binary), body_of(&compilation->binary))) {
            buffer_free(&compilation->binary);
            compilation->binary = older.binary;
            return;
        }
        buffer_free(&older.binary);
    }
}

static bool compile_nvrtc(Compilation *compilation, Error *error) {
    const char *arch = compilation->unit->target;
    Strings archs = supported_archs(compilation->arena);
    int position = strings_find(
        archs, arena_copy(compilation->arena, arch, 3 + strspn(arch + 3, "0123456789")));
    if (position < 0)
        return fail(error, ERROR_MISSING,
                    "this CUDA toolkit cannot compile for %s, only for %s; install one that can",
                    arch, text_join(compilation->arena, archs, " "));
    compilation->declares_host_functions = strings_find(compilation->scan->foreign, "cuda.h") >= 0;
    if (compilation->unit->ptx) /* the cubin shows that it assembles */
        arch = arena_format(compilation->arena, "compute_%s", arch + strlen("sm_"));
    if (compile_for(compilation, arch) && compilation->unit->ptx && !compilation->unit->traced)
        widen_ptx(compilation, (Strings){archs.items, (size_t)position});
    return true;
}

static void warm_up_nvrtc(void) {
    pages_enlarge_code(*(void **)&nvrtc.CompileProgram);
}

const Compiler compiler_nvrtc = {open_nvrtc, compile_nvrtc, warm_up_nvrtc};
