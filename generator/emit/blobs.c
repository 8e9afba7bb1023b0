/* Binaries and data as C arrays. */
#include "base/file.h"
#include "emit/views.h"
#include "runtime/array_file.h"

enum { BYTES_PER_LINE = 256, MAX_BUILT_IN_DATA = 4 << 20 };

/* A compiler reads a string many times quicker than a list of numbers, and ends it as PTX needs. */
static const char *add(Blobs *blobs, Arena *arena, const char *kind, const Buffer *bytes) {
    const char *name =
        arena_format(arena, "gs_%s_%.8s", kind, digest_of(bytes->data, bytes->size).hex);
    if (strings_find(blobs->names, name) >= 0)
        return name;
    strings_add(&blobs->names, arena, name);
    buffer_format(&blobs->text, "\nstatic _Alignas(16) const unsigned char %s[] =\n    \"", name);
    for (size_t i = 0; i < bytes->size; i++) {
        unsigned char byte = (unsigned char)bytes->data[i];
        const char escape[] = {'\\', (char)('0' + (byte >> 6)), (char)('0' + (byte >> 3 & 7)),
                               (char)('0' + (byte & 7))};
        if (i && i % BYTES_PER_LINE == 0)
            buffer_put(&blobs->text, "\"\n    \"");
        if (byte >= ' ' && byte <= '~' && !strchr("\"\\?", byte))
            buffer_add(&blobs->text, &byte, 1);
        else
            buffer_add(&blobs->text, escape, sizeof escape);
    }
    buffer_put(&blobs->text, "\";\n");
    return name;
}

const char *blob_of_image(Blobs *blobs, Arena *arena, const char *kind, const Image *image,
                          Error *error) {
    SCOPED_BUFFER(bytes);
    if (!image)
        return "NULL";
    return file_read(job_cache_path(blobs->job, arena, image->hash), &bytes, error)
               ? add(blobs, arena, kind, &bytes)
               : NULL;
}

static const char *data_fill(Blobs *blobs, Arena *arena, const Argument *argument, size_t count,
                             bool always, Error *error) {
    gs_array_file array = {job_data_path(blobs->job, arena, &argument->fill), argument->type, count,
                           ""};
    SCOPED_BUFFER(bytes);
    if (count * gs_size_of(array.type) > MAX_BUILT_IN_DATA && !always)
        return "{.kind = GS_FILL_DATA}";
    if (gs_array_read(&array, buffer_extend(&bytes, count * gs_size_of(array.type))))
        return arena_format(arena, "{GS_FILL_DATA, .data = %s, .data_count = %zu}",
                            add(blobs, arena, "data", &bytes), count);
    error_set(error, ERROR_INPUT, "%s", array.problem);
    return NULL;
}

const char *blob_fill(Blobs *blobs, Arena *arena, const Argument *argument, int64_t count,
                      bool always, Error *error) {
    const Fill *fill = &argument->fill;
    const char *low = expression_text(arena, &fill->low);
    if (fill->is_captured && always)
        return "{.kind = GS_FILL_NONE}";
    if (fill->is_captured && fill->kind == GS_FILL_DATA)
        return "{.kind = GS_FILL_DATA}";
    switch (fill->kind) {
    case GS_FILL_NUMBER:
        return arena_format(arena, "{GS_FILL_NUMBER, .low = (gs_bits)%s}", low);
    case GS_FILL_RANDOM:
        return arena_format(
            arena, "{GS_FILL_RANDOM, .low = (gs_bits)%s, .high = (gs_bits)%s, .seed = %ld}", low,
            expression_text(arena, &fill->high), fill->seed);
    case GS_FILL_IOTA:
        return "{.kind = GS_FILL_IOTA}";
    case GS_FILL_DATA:
        return data_fill(blobs, arena, argument, (size_t)count, always, error);
    default:
        return "{.kind = GS_FILL_NONE}";
    }
}

void blobs_free(Blobs *blobs) {
    buffer_free(&blobs->text);
}
