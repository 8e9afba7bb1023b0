#include "emit/sources.h"

#include "base/embedded.h"
#include "base/file.h"
#include "emit/views.h"

#include <string.h>

/* Each job's parts of the files that all share. */
typedef struct {
    const Bundle *bundle;
    const char *folder;
    Arena *arena;
    Blobs images;
    Rows jobs;
    Rows functions; /* of a wheel: one for each job or group */
} Writer;

static bool expand(Arena *arena, const char *template, Macros macros, const char **text,
                   Error *error) {
    return m4_expand(
        &(Template){embedded_text(path_join(arena, "templates", template)), "M_", macros, NULL},
        arena, text, NULL, error);
}

static bool put(const Writer *writer, const char *name, const char *ending, const char *text,
                Error *error) {
    return file_write_text(arena_format(writer->arena, "%s/%s%s", writer->folder, name, ending),
                           text, error);
}

static bool write_expanded(const Writer *writer, const char *template, Macros macros,
                           const char *name, const char *ending, Error *error) {
    const char *text = NULL;
    return expand(writer->arena, template, macros, &text, error) &&
           put(writer, name, ending, text, error);
}

static bool write_blobs(const Writer *writer, const Blobs *blobs, const char *name,
                        const char *ending, const char *purpose, Error *error) {
    return put(writer, name, ending,
               arena_format(writer->arena,
                            "/* %s: %s. Made by Gridsmith; edits will be lost. */\n%s", name,
                            purpose, buffer_text(&blobs->text)),
               error);
}

static bool write_runtime(const Writer *writer, Error *error) {
    for (const Embedded *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "generator/runtime/") &&
            !put(writer, file->path + strlen("generator/"), "", file->text, error))
            return false;
    return true;
}

static bool write_program(const Writer *writer, View *view, Error *error) {
    SCOPED(blobs_free) Blobs blobs = {view->job};
    const char *name = view->job->name;
    bool written =
        view_program(view, &blobs, error) &&
        write_expanded(writer, "artefact/main.c.m4", view->macros, name, "_main.c", error) &&
        write_blobs(writer, &blobs, name, "_data.h", "the executable's own data", error);
    EACH(helper, view->shipment->helpers)
        written = written && put(writer, name, arena_format(writer->arena, "_%s.c", helper->role),
                                 helper->unit.text, error);
    return written;
}

static bool write_cuda_source(const Writer *writer, View *view, const ShippedVariant *shipped,
                              const char *suffix, Error *error) {
    Arena *arena = writer->arena;
    const char *name = view->job->name;
    return view_source(view, shipped, arena_format(arena, "%s_launch_cuda%s", name, suffix),
                       error) &&
           write_expanded(writer, "artefact/source.cu.m4", view->macros, name,
                          arena_format(arena, "%s.cu", suffix), error);
}

/* NAME.cu for the first winner, then NAME_2.cu and so on, with launchers numbered likewise. Each
 * serves all that its winner does, so one that serves less goes beside it, as NAME_specialized.cu.
 */
static bool write_cuda_sources(const Writer *writer, View *view, Error *error) {
    Arena *arena = writer->arena;
    const ShippedVariant *all = view->shipment->variants.items;
    size_t count = 0;
    EACH(plain, view->shipment->variants) {
        if (!plain->text || shipped_is_specialized(plain))
            continue;
        const char *suffix = ++count == 1 ? "" : arena_format(arena, "_%zu", count);
        const ShippedVariant *shipped =
            plain->preferred && !view->job->accepts ? &all[plain->preferred] : plain;
        if (!write_cuda_source(writer, view, shipped, suffix, error))
            return false;
        for (size_t number = 1; shipped->preferred && view->job->accepts; number++) {
            shipped = &all[shipped->preferred];
            if (!write_cuda_source(
                    writer, view, shipped,
                    arena_format(arena, number == 1 ? "%s_specialized" : "%s_specialized_%zu",
                                 suffix, number),
                    error))
                return false;
        }
    }
    return true;
}

/* A job's own header is for its executable and its `main`. */
static bool write_job(Writer *writer, const Shipment *shipment, Error *error) {
    Arena *arena = writer->arena;
    View view = {shipment->job, shipment, arena};
    const char *header = NULL;
    const char *code = NULL;
    writer->images.job = shipment->job;
    view_define(&view, M4_TEXT("bundle", writer->bundle->name));
    if (!view_interface(&view, error) ||
        !expand(arena, "artefact/header.h.m4", view.macros, &header, error) ||
        !put(writer, view.job->name, ".h", header, error) ||
        !view_library(&view, &writer->images, error) ||
        !expand(arena, "artefact/job.c.m4", view.macros, &code, error))
        return false;
    Macros *row = LIST_ADD(arena, &writer->jobs);
    bool is_case = view.job->group != NULL; /* whose own functions the public header leaves out */
    m4_define(arena, row, M4_TEXT("job", view.job->name), M4_TEXT("header", is_case ? "" : header),
              M4_TEXT("code", arena_format(arena, "%s%s", is_case ? header : "", code)),
              M4_FLAG("is_bound", true));
    return (!shipment->options.python || view_binding(&view, row, error)) &&
           (view.job->main || write_program(writer, &view, error)) &&
           write_cuda_sources(writer, &view, error);
}

static bool write_group(Writer *writer, Shipments cases, Error *error) {
    Arena *arena = writer->arena;
    View view = {cases.items->job, cases.items, arena, .cases = cases};
    const char *name = view_name(&view);
    const char *header = NULL;
    const char *code = NULL;
    view_define(&view, M4_TEXT("bundle", writer->bundle->name));
    view_group(&view);
    if (!view_interface(&view, error) ||
        !expand(arena, "artefact/header.h.m4", view.macros, &header, error) ||
        !expand(arena, "artefact/group.c.m4", view.macros, &code, error))
        return false;
    m4_add_row(arena, &writer->jobs, M4_TEXT("header", header), M4_TEXT("code", code),
               M4_FLAG("is_bound", false));
    return put(writer, name, ".h", header, error) &&
           (view.job->main || write_expanded(writer, "artefact/group_main.c.m4", view.macros, name,
                                             "_main.c", error));
}

static bool write_function(Writer *writer, Shipments cases, Error *error) {
    return (!cases.items->job->group || write_group(writer, cases, error)) &&
           (!cases.items->options.python ||
            view_python(writer->bundle, cases, LIST_ADD(writer->arena, &writer->functions),
                        writer->arena, error));
}

static bool write_python(const Writer *writer, Macros macros, Error *error) {
    const char *package = arena_format(writer->arena, "wheel/%s", writer->bundle->name);
    Strings modules = STRINGS("calls", "frameworks", "operators", "signatures", "xla");
    EACH(module, modules)
        if (!put(writer, package, arena_format(writer->arena, "/_%s.py", *module),
                 embedded_text(
                     arena_format(writer->arena, "templates/python/package/_%s.py", *module)),
                 error))
            return false;
    return write_expanded(writer, "python/module.c.m4", macros, writer->bundle->name, "_python.c",
                          error) &&
           write_expanded(writer, "python/package.py.m4", macros, package, "/__init__.py", error) &&
           write_expanded(writer, "python/stub.pyi.m4", macros, package, "/__init__.pyi", error) &&
           put(writer, package, "/py.typed", "", error);
}

bool sources_write(const Bundle *bundle, const char *folder, Error *error) {
    SCOPED_ARENA(arena);
    const Shipment *first = bundle->shipments.items;
    const char *name = bundle->name;
    Writer writer = {bundle, folder, &arena};
    Macros macros = {0};
    bool written = write_runtime(&writer, error);
    EACH(shipment, bundle->shipments)
        written = written && write_job(&writer, shipment, error);
    EACH(shipment, bundle->shipments) {
        Shipments cases = bundle_cases(bundle, shipment);
        written = written && (!cases.count || write_function(&writer, cases, error));
    }
    m4_define(&arena, &macros, M4_TEXT("bundle", name), M4_TEXT("version", GRIDSMITH_VERSION),
              M4_ROWS("jobs", writer.jobs), M4_ROWS("functions", writer.functions),
              M4_FLAG("adaptive", first->options.variants > 1),
              M4_FLAG("host", shipment_is_host(first)));
    written =
        written && write_expanded(&writer, "artefact/bundle.h.m4", macros, name, ".h", error) &&
        write_expanded(&writer, "artefact/library.c.m4", macros, name, ".c", error) &&
        write_expanded(&writer, "artefact/library.pc.m4", macros, name, ".pc", error) &&
        write_blobs(&writer, &writer.images, name, "_images.h", "the compiled kernels", error) &&
        (!first->options.python || write_python(&writer, macros, error));
    blobs_free(&writer.images);
    return written;
}
