#include "compile/service.h"

#include "base/deadline.h"
#include "base/file.h"
#include "compile/cache.h"
#include "compile/compiler.h"
#include "compile/source.h"

#include <errno.h>
#include <malloc.h>
#include <regex.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_LOG = 3000, NICENESS = 10 };

const Schema as_commission =
    RECORD(Commission,
           FIELD(Commission, key, &as_digest),
           FIELD(Commission, unit, &as_unit),
           FIELD(Commission, sources, &as_digest),
           FIELD(Commission, timeout, &as_real));

const Schema as_delivery =
    RECORD(Delivery,
           FIELD(Delivery, binary, &as_binary, OPTIONAL),
           FIELD(Delivery, complaint, POINTER_TO(&as_complaint), OPTIONAL));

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

static bool compile(Compilation *compilation, Error *error) {
    if (!source_expand(compilation->unit, compilation->scan, ".", compilation->arena,
                       &compilation->text, &compilation->included, error)) {
        compilation->log = arena_text(compilation->arena, error->message);
        return error->kind != ERROR_MISSING || path_of_program(compilation->arena, "m4");
    }
    compilation->text =
        source_with_macros(compilation->unit, compilation->text, compilation->arena);
    return compilers[compilation->unit->compiler]->compile(compilation, error);
}

static bool deliver(Toolchain *toolchain, const Commission *commission, Binary *binary,
                    Arena *arena, Error *error) {
    SCOPED(scan_free) Scan scan = {0};
    const Unit *unit = &commission->unit;
    if (!toolchain_version(toolchain, unit->compiler, error) || !scan_unit(&scan, ".", unit, error))
        return false;
    if (!digest_equal(typed_digest(TYPED(as_pairs, &scan.files)), commission->sources))
        return fail(error, ERROR_INPUT,
                    "%s or a file that it includes changed during the run; run the command again",
                    unit->source);
    double start = process_clock();
    Compilation compilation = {
        .toolchain = toolchain, .unit = unit, .scan = &scan, .arena = arena, .log = ""};
    bool worked = compile(&compilation, error);
    *binary = (Binary){{.names = compilation.names},
                       blame_for(&compilation),
                       extras_of(&compilation),
                       arena_format(arena, "%.*s", MAX_LOG, compilation.log),
                       1e3 * (process_clock() - start)};
    if (binary->blame && !binary->log[0])
        binary->log =
            "error: the compiler died without a word; if memory ran out, try fewer --jobs";
    if (worked && !binary->blame)
        worked = cache_keep_image(toolchain, &compilation.binary, &binary->image.hash, error) &&
                 cache_keep(toolchain, commission->key, binary, error);
    buffer_free(&compilation.binary);
    return worked;
}

void compile_service(int channel, const void *context) {
    Toolchain toolchain = *(const Toolchain *)context;
    setpriority(PRIO_PROCESS, 0,
                getpriority(PRIO_PROCESS, 0) + NICENESS); /* the GPU is fed first */
    /* NVRTC frees its whole heap after each program; getting it back from the kernel is slow. */
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 16 << 20);
    Error error = {0};
    bool usable = chdir(toolchain.folder) == 0 || file_cannot("enter", toolchain.folder, &error);
    for (bool alive = true; alive;) {
        SCOPED_ARENA(arena);
        Commission commission = {0};
        Delivery delivery = {0};
        if (!channel_receive(channel, &as_commission, &commission, &arena))
            return;
        deadline_set(commission.timeout);
        bool delivered =
            usable && deliver(&toolchain, &commission, &delivery.binary, &arena, &error);
        deadline_set(0);
        Complaint complaint = {error.kind, error.message};
        alive = channel_send(
            channel,
            TYPED(as_delivery, delivered ? &delivery : &(Delivery){.complaint = &complaint}));
    }
}
