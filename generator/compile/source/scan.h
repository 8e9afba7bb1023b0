/* Follows the #include lines of a source without compiling it, so that a stored result can be
 * recognised at no cost. An include that only the preprocessor can work out is not seen here; the
 * compiler reports those. */
#pragma once

#include "model/unit.h"

typedef struct {
    const char *text;  /* of the source, less any BOM and CRs */
    Pairs files;       /* digests by path, the source first */
    Pairs marked;      /* paths of headers that start with a BOM, by the name that includes them */
    Pairs edges;       /* a file's path, and that of one which it includes; a name may repeat */
    Strings foreign;   /* names that are none of the user's files */
    bool has_computed; /* some #include names no file outright */
    Arena arena;
} Scan;

/* Fills a zeroed scan. */
bool scan_unit(Scan *scan, const char *folder, const Unit *unit, Error *error);
void scan_free(Scan *scan);
/* The name on an #include line, with its opening quote or bracket; else NULL. */
const char *scan_included_by(const char *line, Arena *arena);
/* The path of the user's file that such a name stands for, from `folder`; else NULL. */
const char *scan_resolve(const char *folder, Strings include, const char *includer,
                         const char *spelling, Arena *arena);
/* Drops "./" and "folder/../", so that one file has one name. */
char *scan_tidy_path(Arena *arena, const char *path);
/* The way from a folder to a file. */
const char *scan_relative_path(Arena *arena, const char *folder, const char *file);
