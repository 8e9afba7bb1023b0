/* Follows the #include lines of a source without compiling it, so that a stored result can be
 * recognised at no cost. An include that only the preprocessor can work out is not seen here; the
 * compiler reports those. */
#pragma once

#include "base/json.h"

typedef struct {
    const char *text;  /* of the source, less any BOM and CRs */
    json_t *files;     /* {path: digest}, the source first */
    json_t *marked;    /* {name as included: path} of headers that start with a BOM */
    Strings foreign;   /* names that are none of the user's files */
    bool has_computed; /* some #include names no file outright */
    bool reads_arch;   /* some file mentions __CUDA_ARCH__ */
    Arena arena;
} Scan;

bool scan_unit(Scan *scan, const char *folder, const json_t *unit, Error *error);
void scan_free(Scan *scan);
/* Drops "./" and "folder/../", so that one file has one name. */
char *scan_tidy_path(Arena *arena, const char *path);
