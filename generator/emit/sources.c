#include "emit/sources.h"

#include "base/embedded.h"
#include "base/file.h"
#include "emit/views.h"

#include <string.h>

typedef struct {
    View view;
    const char *folder;
} Writer;

static const char *path_for(const Writer *writer, const char *ending) {
    return arena_format(writer->view.arena, "%s/%s%s", writer->folder, writer->view.job->name,
                        ending);
}

static bool expand(const Writer *writer, const char *template, const char *ending, Error *error) {
    Arena *arena = writer->view.arena;
    const char *text = NULL;
    const char *source = embedded_text(path_join(arena, "templates/artefact", template));
    return m4_expand(&(Template){source, "M_", writer->view.macros, NULL}, arena, &text, NULL,
                     error) &&
           file_write_text(path_for(writer, ending), text, error);
}

static bool write_blobs(const Writer *writer, const Blobs *blobs, const char *ending,
                        const char *purpose, Error *error) {
    const char *text =
        arena_format(writer->view.arena, "/* %s: %s. Made by Gridsmith; edits will be lost. */\n%s",
                     writer->view.job->name, purpose, buffer_text(&blobs->text));
    return file_write_text(path_for(writer, ending), text, error);
}

static bool write_runtime(const Writer *writer, Error *error) {
    for (const Embedded *file = embedded_files; file->path; file++)
        if (text_starts_with(file->path, "generator/runtime/") &&
            !file_write_text(
                path_join(writer->view.arena, writer->folder, file->path + strlen("generator/")),
                file->text, error))
            return false;
    return true;
}

static bool write_library(Writer *writer, Error *error) {
    SCOPED(blobs_free) Blobs blobs = {writer->view.job};
    return view_library(&writer->view, &blobs, error) &&
           expand(writer, "library.c.m4", ".c", error) &&
           write_blobs(writer, &blobs, "_images.h", "the compiled kernels", error);
}

static bool write_helpers(const Writer *writer, Error *error) {
    EACH(helper, writer->view.shipment->helpers)
        if (!file_write_text(
                path_for(writer, arena_format(writer->view.arena, "_%s.c", helper->role)),
                helper->unit.text, error))
            return false;
    return true;
}

static bool write_program(Writer *writer, Error *error) {
    SCOPED(blobs_free) Blobs blobs = {writer->view.job};
    return view_program(&writer->view, &blobs, error) &&
           expand(writer, "main.c.m4", "_main.c", error) &&
           write_blobs(writer, &blobs, "_data.h", "the executable's own data", error) &&
           write_helpers(writer, error);
}

/* NAME.cu for the first winner, then NAME_2.cu and so on, with launchers numbered likewise. */
static bool write_cuda_sources(Writer *writer, Error *error) {
    Arena *arena = writer->view.arena;
    size_t count = 0;
    EACH(parcel, writer->view.shipment->parcels) {
        if (!parcel->text)
            continue;
        const char *suffix = ++count == 1 ? "" : arena_format(arena, "_%zu", count);
        if (!view_source(&writer->view, parcel,
                         arena_format(arena, "%s_launch_cuda%s", writer->view.job->name, suffix),
                         error) ||
            !expand(writer, "source.cu.m4", arena_format(arena, "%s.cu", suffix), error))
            return false;
    }
    return true;
}

bool sources_write(const Shipment *shipment, const char *folder, Error *error) {
    SCOPED_ARENA(arena);
    Writer writer = {{shipment->job, shipment, &arena}, folder};
    return view_interface(&writer.view, error) && expand(&writer, "header.h.m4", ".h", error) &&
           write_runtime(&writer, error) && write_library(&writer, error) &&
           (shipment->job->main || write_program(&writer, error)) &&
           write_cuda_sources(&writer, error);
}
