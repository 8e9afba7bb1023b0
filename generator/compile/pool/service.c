#include "compile/pool/service.h"

#include "base/deadline.h"
#include "base/file.h"
#include "base/install.h"
#include "base/pages.h"
#include "base/process.h"
#include "compile/batch/batch.h"
#include "compile/compilers/compiler.h"
#include "compile/compilers/lean.h"
#include "compile/cubin.h"
#include "compile/pool/cache.h"
#include "compile/signature.h"
#include "compile/source/chevrons.h"
#include "compile/source/slice.h"
#include "compile/source/source.h"
#include "compile/specialize/rewrite.h"
#include "compile/trace.h"

#include <errno.h>
#include <regex.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_LOG = 3000, NICENESS = 10 };

const Schema as_compile_request =
    RECORD(CompileRequest,
    FIELD(CompileRequest, folder, &as_text),
    FIELD(CompileRequest, units, LIST_OF(&as_unit)),
    FIELD(CompileRequest, keys, LIST_OF(&as_digest)),
    FIELD(CompileRequest, sources, &as_digest),
    FIELD(CompileRequest, timeout, &as_real));

const Schema as_compile_reply =
    RECORD(CompileReply,
    FIELD(CompileReply, binaries, LIST_OF(&as_binary)),
    FIELD(CompileReply, suspects, LIST_OF(&as_integer)),
    FIELD(CompileReply, inseparable, &as_flag),
    FIELD(CompileReply, complaint, POINTER_TO(&as_remote_error), OPTIONAL));

static bool is_the_users(const Toolchain *toolchain, const char *path) {
    bool in_toolkit = toolchain->toolkit && text_starts_with(path, toolchain->toolkit);
    return !in_toolkit && !text_starts_with(path, "/usr/include/") &&
           !text_starts_with(path, "/usr/lib") && !text_starts_with(path, toolchain->cache) &&
           file_exists(path);
}

static Pairs extras_of(const Compilation *compilation) {
    Pairs extras = {0};
    Pairs scanned = compilation->scan->files;
    EACH(path, compilation->included)
        if (!pairs_get(scanned, *path) &&
            !pairs_get(scanned, scan_tidy_path(compilation->arena, *path)) &&
            is_the_users(compilation->toolchain, *path))
            pairs_set(&extras, compilation->arena, *path, file_text_digest(*path).hex);
    return extras;
}

/* Whether a header that the source asks for may never have been read. */
static bool lacks_header(const Compilation *compilation) {
    Strings foreign = compilation->scan->foreign;
    size_t found = 0;
    for (size_t i = 0; i < foreign.count; i++)
        for (size_t k = 0; k < compilation->included.count && found <= i; k++)
            found += text_ends_with(compilation->included.items[k], foreign.items[i]);
    return found < foreign.count || compilation->scan->has_computed;
}

/* A compiler's driver exits with 1 whatever befell the programs under it, so the log must decide.
 * The source is blamed only for a complaint about one of its lines, or from the assembler or the
 * linker. A mistake the other way costs no more than compiling again. */
static bool complains_of_source(const char *log) {
    static const int shortages[] = {ENOSPC, EDQUOT, EFBIG, ENOMEM, EMFILE, EAGAIN, EIO};
    regex_t complaint;
    regcomp(&complaint,
            "[:(][0-9]+[:)].* error[ :]|^error: |^ptxas.*(error|fatal)|undefined "
            "reference|m4:.*:[0-9]+:",
            REG_EXTENDED | REG_NEWLINE | REG_NOSUB);
    bool complains = regexec(&complaint, log, 0, NULL, 0) == 0;
    regfree(&complaint);
    for (size_t i = 0; i < COUNT_OF(shortages); i++)
        complains &= !strstr(log, strerror(shortages[i]));
    return complains && !strcasestr(log, "out of memory") &&
           !strcasestr(log, "memory allocation") && !strstr(log, "internal compiler error");
}

static Blame blame_for(const Compilation *compilation) {
    if (compilation->binary.size)
        return BLAME_NONE;
    if (compilation->interrupted || !complains_of_source(compilation->log))
        return BLAME_MACHINE;
    return lacks_header(compilation) ? BLAME_HEADER : BLAME_SOURCE;
}

static bool compile(Compilation *compilation, const char *text, Error *error) {
    Arena *arena = compilation->arena;
    const Unit *unit = compilation->unit;
    const char *first = "";
    if (unit->lean) {
        Scan *scan = arena_copy(arena, compilation->scan, sizeof *scan);
        scan->foreign = lean_headers(text, arena);
        compilation->scan = scan;
    }
    if (unit->compiler == COMPILER_NVCC && unit->parameters.count + unit->defines.count)
        text = source_shield(unit, compilation->scan, text, &first, arena);
    if (unit->compiler == COMPILER_HOST && source_has_host_code(text))
        text = chevrons_as_calls(slice_source(unit, text, SLICE_FUNCTIONS, arena), arena);
    compilation->text = arena_format(arena, "%s%s%s", first, source_with_macros(unit, text, arena),
                                     unit->probe ? signature_probe(unit, arena) : "");
    if (!compilers[unit->compiler]->compile(compilation, error))
        return false;
    if (unit->traced && unit->ptx && compilation->binary.size)
        trace_instrument(&compilation->binary);
    const char *missing = cubin_unresolved(&compilation->binary);
    if (missing) {
        compilation->log = arena_format(
            arena, "error: undefined reference to '%s'; %s, because nothing is linked", missing,
            strstr(missing, "cuda") ? "device-side launches and the device runtime are not "
                                      "supported; launch each kernel as one of `steps`"
                                    : "define it in the source");
        buffer_free(&compilation->binary);
    }
    return true;
}

static bool text_of(Compilation *compilation, const Unit *unit, const char **text, Error *error) {
    return specialize_source(unit, compilation->scan, ".", compilation->arena, text,
                             &compilation->included, error) &&
           (!unit->lean || lean_text(unit, compilation->scan, text, compilation->arena, error));
}

static bool compile_alone(Compilation *compilation, Error *error) {
    const char *text = NULL;
    if (compilation->unit->flaw) {
        compilation->log = arena_format(compilation->arena, "error: %s", compilation->unit->flaw);
        return true;
    }
    if (!text_of(compilation, compilation->unit, &text, error)) {
        compilation->log = arena_text(compilation->arena, error->message);
        Command m4 = {STRINGS(install_m4(compilation->arena))};
        return error->kind != ERROR_MISSING || process_find(&m4, compilation->arena, &(Error){0});
    }
    size_t read_by_m4 = extras_of(compilation).count;
    if (!compile(compilation, text, error))
        return false;
    Pairs extras = extras_of(compilation);
    if (compilation->unit->facts.count && extras.count > read_by_m4) { /* no review has read it */
        compilation->log =
            arena_format(compilation->arena,
                         "error: it cannot be specialized, because only the compiler finds %s",
                         extras.items[read_by_m4].name);
        buffer_free(&compilation->binary);
    }
    return true;
}

/* A header that only the compiler found was shared unseen, and may have read a parameter. */
static bool compile_together(Compilation *compilation, Units units, CompileReply *reply,
                             Error *error) {
    Arena *arena = compilation->arena;
    Unit *whole = arena_new(arena, 1, sizeof *whole);
    Strings texts = {0};
    EACH(unit, units)
        if (!text_of(compilation, unit, LIST_ADD(arena, &texts), error))
            *LIST_ADD(arena, &reply->suspects) = POSITION(unit, units);
    size_t read_by_m4 = extras_of(compilation).count;
    compilation->unit = whole;
    reply->inseparable = !reply->suspects.count && !batch_combine(units, texts, whole, arena);
    if (reply->suspects.count || reply->inseparable)
        return true;
    if (!compile(compilation, whole->text, error))
        return false;
    reply->inseparable = extras_of(compilation).count > read_by_m4 ||
                         (!compilation->binary.size && batch_log_blames_all(compilation->log));
    if (reply->inseparable)
        buffer_free(&compilation->binary);
    for (size_t i = 0; !reply->inseparable && !compilation->binary.size && i < units.count; i++)
        if (batch_log_blames(compilation->log, i))
            *LIST_ADD(arena, &reply->suspects) = i;
    return true;
}

static bool keep(const Compilation *compilation, const CompileRequest *request, Binary whole,
                 CompileReply *reply, Error *error) {
    Arena *arena = compilation->arena;
    Units units = request->units;
    whole.image.is_ptx = units.items->ptx;
    whole.image.hosted = units.items->hosted;
    whole.image.device_code =
        whole.image.hosted ? cubin_embedded(&compilation->binary) : (Digest){0};
    whole.image.stateless = cubin_is_stateless(&compilation->binary);
    bool kept =
        cache_keep_image(compilation->toolchain, &compilation->binary, &whole.image.hash, error);
    for (size_t i = 0; kept && i < units.count; i++) {
        Binary *binary = LIST_ADD(arena, &reply->binaries);
        *binary = whole;
        binary->image.names = batch_names(units, i, compilation->names, arena);
        Strings kernels = {binary->image.names.items, units.items[i].kernels.count};
        binary->code = cubin_code(&compilation->binary, kernels);
        if (units.count == 1 && compilation->ptx)
            binary->ptx = digest_of_text(compilation->ptx);
        if (units.count == 1)
            binary->instructions = cubin_instructions(&compilation->binary, kernels);
        kept = cache_keep(compilation->toolchain, request->keys.items[i], binary, error);
    }
    return kept;
}

static bool deliver(Toolchain *toolchain, const CompileRequest *request, CompileReply *reply,
                    Arena *arena, Error *error) {
    SCOPED(scan_free) Scan scan = {0};
    Units units = request->units;
    if (!toolchain_version(toolchain, units.items->lean ? COMPILER_NVRTC : units.items->compiler,
                           error) ||
        !scan_unit(&scan, ".", units.items, error))
        return false;
    if (!digest_equal(typed_digest(TYPED(as_pairs, &scan.files)), request->sources))
        return fail(error, ERROR_INPUT,
                    "%s or a file that it includes changed during the run; run the command again",
                    units.items->source);
    double start = process_clock();
    EACH(unit, units)
        if (unit->lean)
            *unit = lean_unit(unit, arena);
    Compilation compilation = {
        .toolchain = toolchain, .unit = units.items, .scan = &scan, .arena = arena, .log = ""};
    bool worked = units.count > 1 ? compile_together(&compilation, units, reply, error)
                                  : compile_alone(&compilation, error);
    Binary binary = {.blame = blame_for(&compilation),
                     .extras = extras_of(&compilation),
                     .log = arena_format(arena, "%.*s", MAX_LOG, compilation.log),
                     .compile_ms = 1e3 * (process_clock() - start) / (double)units.count};
    if (binary.blame && !binary.log[0])
        binary.log = "error: the compiler died without a word; if memory ran out, try fewer --jobs";
    if (worked && !binary.blame)
        worked = keep(&compilation, request, binary, reply, error);
    else if (units.count == 1)
        *LIST_ADD(arena, &reply->binaries) = binary;
    buffer_free(&compilation.binary);
    return worked;
}

void compile_service(int channel, const void *context) {
    Toolchain toolchain = *(const Toolchain *)context;
    setpriority(PRIO_PROCESS, 0,
                getpriority(PRIO_PROCESS, 0) + NICENESS); /* the GPU is fed first */
    pages_enlarge_heap();
    Error error = {0};

    for (bool alive = true; alive;) {
        SCOPED_ARENA(arena);
        CompileRequest request = {0};
        CompileReply reply = {0};
        if (!channel_receive(channel, &as_compile_request, &request, &arena))
            return;
        deadline_set(request.timeout);
        bool delivered =
            (chdir(request.folder) == 0 || file_cannot("enter", request.folder, &error)) &&
            deliver(&toolchain, &request, &reply, &arena, &error);
        deadline_set(0);
        RemoteError complaint = {error.kind, error.message};
        alive = channel_send(
            channel,
            TYPED(as_compile_reply, delivered ? &reply : &(CompileReply){.complaint = &complaint}));
    }
}
