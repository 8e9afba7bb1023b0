/* A source and the user's headers, which can be changed in memory and joined into one text. */
#pragma once

#include "compile/source/scan.h"

typedef struct {
    const char *path;
    const char *text;
    bool is_written_out; /* in place of each #include of it */
    bool is_open;
    bool is_spent; /* it has been written out, and guards itself against a second time */
} SourceFile;

typedef struct {
    const Unit *unit;
    const Scan *scan;
    const char *folder;
    Arena *arena;
    LIST(SourceFile) all; /* the source first */
} SourceFiles;

/* Fills `all`. `text` stands for the source's own. */
bool source_files_read(SourceFiles *files, const char *text, Error *error);
/* The source, with the headers that are marked, and those that include them, written out. */
const char *source_files_join(SourceFiles *files);
