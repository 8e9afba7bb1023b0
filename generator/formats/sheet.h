/* A table as a spreadsheet saves one: parted by commas, semicolons or tabs, perhaps under a title.
 */
#pragma once

#include "base/schema.h"

typedef struct {
    Strings cells; /* less any empty ones at the end */
    size_t line;
    bool is_plain; /* commas part the cells, so a point is a decimal point */
} SheetRow;

typedef LIST(SheetRow) SheetRows;

typedef struct {
    /* `next` is the row after it that is not blank; it has no cells at the end. */
    bool (*is_header)(Strings row, Strings next);
    const char *lacks_header; /* what to say if no row is */
    /* Gets the header, and then each row that is not blank. A row lasts only for the call. */
    bool (*take)(void *context, const SheetRow *row, Error *error);
    void *context;
} SheetReader;

extern const Schema as_sheet_rows;

bool sheet_read(const char *text, const char *path, SheetReader reader, Error *error);
/* The header and the rows of a list of sizes. */
bool sheet_read_sizes(const char *path, SheetRows *rows, Arena *arena, Error *error);
