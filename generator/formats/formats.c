#include "formats/formats.h"

#include "base/file.h"
#include "base/json.h"

#include <string.h>

static bool read_json(Recording *recording, const char *text, const char *path, Error *error) {
    SCOPED_JSON *document = json_parse_text(text, path, error);
    if (!document && !(document = tuner_cache_repair(text)))
        return false;
    bool is_cache = json_is_object(json_object_get(document, "cache"));
    if (!is_cache && !json_is_array(json_object_get(document, "results")))
        return fail(error, ERROR_INPUT,
                    "%s is neither T4 (with \"results\") nor a Kernel Tuner cache (with \"cache\")",
                    path);
    return (is_cache ? tuner_cache_read : t4_read)(recording, document, error) ||
           fail_within(error, "%s: ", path);
}

bool formats_read(Recording *recording, const char *path, Error *error) {
    SCOPED_BUFFER(text);
    if (!file_read_text(path, &text, error))
        return false;
    bool is_json = text.data[strspn(text.data, " \t\n")] == '{';
    if (!(is_json ? read_json : csv_read)(recording, text.data, path, error))
        return false;
    recording_finish(recording);
    return recording->count || fail(error, ERROR_INPUT, "%s holds no results", path);
}
