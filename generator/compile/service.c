#include "compile/service.h"

#include "base/file.h"
#include "base/worker.h"
#include "compile/cache.h"
#include "compile/compiler.h"
#include "compile/source.h"

#include <malloc.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { MAX_LOG = 3000, NICENESS = 10 };

static bool is_the_users(const Toolchain *toolchain, const char *path) {
    bool in_toolkit = toolchain->toolkit && text_starts_with(path, toolchain->toolkit);
    return !in_toolkit && !text_starts_with(path, "/usr/") &&
           !text_starts_with(path, toolchain->cache) && file_exists(path);
}

static json_t *extras_of(const Compilation *compilation) {
    json_t *extras = json_object();
    for (size_t i = 0; i < compilation->included.count; i++) {
        const char *path = compilation->included.items[i];
        const char *tidy = scan_tidy_path(compilation->arena, path);
        bool scanned = json_object_get(compilation->scan->files, tidy) ||
                       json_object_get(compilation->scan->files, path);
        if (!scanned && is_the_users(compilation->toolchain, path))
            json_object_set_new(extras, path, json_string(file_text_digest(path).hex));
    }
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

static bool compile(Compilation *compilation, Error *error) {
    if (!source_expand(compilation->unit, compilation->scan, ".", compilation->arena,
                       &compilation->text, &compilation->included, error)) {
        compilation->log = arena_text(compilation->arena, error->message);
        return error->kind == ERROR_INPUT;
    }
    compilation->text =
        source_with_macros(compilation->unit, compilation->text, compilation->arena);
    return compilers[unit_compiler(compilation->unit)]->compile(compilation, error);
}

static json_t *answer(Toolchain *toolchain, const json_t *request, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED(scan_free) Scan scan = {0};
    const json_t *unit = json_object_get(request, "unit");
    if (!toolchain_version(toolchain, unit_compiler(unit), error) ||
        !scan_unit(&scan, ".", unit, error))
        return NULL;
    if (!text_equal(json_digest(scan.files).hex, json_text_at(request, "sources"))) {
        error_set(error, ERROR_INPUT,
                  "%s or a file that it includes changed during the run; run the command again",
                  json_text_at(unit, "source"));
        return NULL;
    }
    double start = process_clock();
    Compilation compilation = {
        .toolchain = toolchain, .unit = unit, .scan = &scan, .arena = &arena, .log = ""};
    bool worked = compile(&compilation, error);
    SCOPED_JSON *entry =
        json_pack("{so so so so}", "names", json_from_strings(compilation.names), "extras",
                  extras_of(&compilation), "log",
                  json_from_text(arena_format(&arena, "%.*s", MAX_LOG, compilation.log)),
                  "compile_ms", json_measured(1e3 * (process_clock() - start)));
    if (!compilation.binary.size && lacks_header(&compilation))
        json_object_set(entry, "lacks_header", json_true());
    if (worked && compilation.binary.size)
        worked = cache_keep(toolchain, digest_parse(json_text_at(request, "key")), entry,
                            &compilation.binary, error);
    buffer_free(&compilation.binary);
    return worked ? json_incref(entry) : NULL;
}

void compile_service(int channel, const void *context) {
    Toolchain toolchain = *(const Toolchain *)context;
    setpriority(PRIO_PROCESS, 0,
                getpriority(PRIO_PROCESS, 0) + NICENESS); /* the GPU is fed first */
    /* NVRTC frees its whole heap after each program; getting it back from the kernel is slow. */
    mallopt(M_TRIM_THRESHOLD, 256 << 20);
    mallopt(M_MMAP_THRESHOLD, 32 << 20);
    mallopt(M_TOP_PAD, 16 << 20);
    for (bool alive = chdir(toolchain.folder) == 0; alive;) {
        SCOPED_JSON *request = channel_receive(channel);
        Error error = {0};
        process_deadline(json_number_at(request, "timeout"));
        SCOPED_JSON *reply = request ? answer(&toolchain, request, &error) : NULL;
        process_deadline(0);
        if (!reply)
            reply =
                json_pack("{so si}", "error", json_from_text(error.message), "kind", error.kind);
        alive = request && channel_send(channel, reply);
    }
}
