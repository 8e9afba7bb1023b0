#include "formats/formats.h"

#include "base/file.h"
#include "base/json.h"

#include <string.h>
#include <zlib.h>

/* Python writes NaN and Infinity bare, which JSON does not allow. They become null. */
static const char *without_non_numbers(const char *text, Buffer *clean) {
    for (const char *end; *text; text = end) {
        size_t word = text_starts_with(text, "NaN") ? strlen("NaN")
                      : text_starts_with(text + (*text == '-'), "Infinity")
                          ? strlen("Infinity") + (*text == '-')
                          : 0;
        end = text + (word ? word : 1 + strcspn(text + 1, "\"NI-"));
        if (*text == '"') {
            for (end = text + 1; *end && *end != '"'; end++)
                end += end[0] == '\\' && end[1];
            end += *end == '"';
        }
        buffer_add(clean, word ? "null" : text, word ? strlen("null") : (size_t)(end - text));
    }
    return clean->data;
}

static bool read_json(Recording *recording, const char *text, const char *path, Error *error) {
    SCOPED_BUFFER(clean);
    text = without_non_numbers(text, &clean);
    SCOPED_JSON *document = json_parse_text(text, path, error);
    document = document ? document : tuner_cache_repair(text);
    if (!document)
        return false;
    bool is_cache = json_is_object(json_object_get(document, "cache"));
    if (!is_cache && !json_is_array(json_object_get(document, "results")))
        return fail(error, ERROR_INPUT,
                    "%s is neither T4 (with \"results\") nor a Kernel Tuner cache (with \"cache\")",
                    path);
    return (is_cache ? tuner_cache_read : t4_read)(recording, document, error) ||
           fail_within(error, "%s: ", path);
}

/* zlib passes through a file that is not compressed. */
static bool read_unpacked(const char *path, Buffer *text, Error *error) {
    enum { CHUNK = 1 << 20 };
    gzFile file = gzopen(path, "rb");
    int status = Z_OK;
    if (!file)
        return file_cannot("read", path, error);
    for (int got = CHUNK; got == CHUNK && text->size <= FILE_SIZE_LIMIT;) {
        got = gzread(file, buffer_extend(text, CHUNK), CHUNK);
        text->size -= (size_t)(CHUNK - GREATER(got, 0));
    }
    text->data[text->size] = '\0';
    gzerror(file, &status);
    bool read =
        status == Z_ERRNO
            ? file_cannot("read", path, error)
            : status == Z_OK ||
                  fail(error, ERROR_INPUT,
                       "%s is compressed, but is cut short or damaged; fetch it again", path);
    gzclose(file);
    return read && (text->size <= FILE_SIZE_LIMIT ||
                    fail(error, ERROR_INPUT,
                         "%s holds more than 1 GiB, which is the most that is read", path));
}

bool formats_read(Recording *recording, const char *path, Error *error) {
    SCOPED_BUFFER(text);
    if (!read_unpacked(path, &text, error) || !text_tidy(&text, path, error))
        return false;
    bool is_json = text.data[strspn(text.data, " \t\n")] == '{';
    if (!(is_json ? read_json : csv_read)(recording, text.data, path, error))
        return false;
    recording_finish(recording);
    return recording->count || fail(error, ERROR_INPUT, "%s holds no results", path);
}
