#include "formats/sheet.h"

#include "base/file.h"

#include <csv.h>
#include <ctype.h>
#include <string.h>

enum { LINES_OF_A_TITLE = 32, MAX_SIZES_BYTES = 16 << 20 };

static const Schema as_row =
    RECORD(SheetRow,
    FIELD(SheetRow, cells, &as_strings),
    FIELD(SheetRow, line, &as_integer),
    FIELD(SheetRow, is_plain, &as_flag));

const Schema as_sheet_rows = {FORM_LIST, sizeof(SheetRows), .item = &as_row};

typedef struct {
    SheetReader reader;
    SheetRow row;
    size_t margin; /* empty columns before the table */
    bool has_header;
    bool failed;
    Arena arena;
    Error *error;
} Parser;

static void on_cell(void *data, size_t size, void *context) {
    Parser *parser = context;
    strings_add(&parser->row.cells, &parser->arena,
                arena_copy(&parser->arena, size ? data : "", size));
}

static Strings trimmed(Strings cells, size_t *margin, bool sets_margin) {
    while (cells.count && !cells.items[cells.count - 1][0])
        cells.count--;
    size_t blank = 0;
    while (blank < cells.count && !cells.items[blank][0] && (sets_margin || blank < *margin))
        blank++;
    *margin = sets_margin ? blank : *margin;
    return blank ? (Strings){cells.items + blank, cells.count - blank} : cells;
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    Parser *parser = context;
    parser->row.cells = trimmed(parser->row.cells, &parser->margin, !parser->has_header);
    parser->row.line += !parser->failed;
    if (parser->row.cells.count && !parser->failed) {
        parser->failed = !parser->reader.take(parser->reader.context, &parser->row, parser->error);
        parser->has_header = true;
    }
    parser->row.cells = (Strings){0};
    arena_free(&parser->arena);
}

static int is_space(unsigned char letter) {
    return letter == ' ';
}

static bool parse(const char *text, size_t size, char separator, void (*end_row)(int, void *),
                  Parser *parser) {
    struct csv_parser csv;
    csv_init(&csv, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    csv_set_delim(&csv, (unsigned char)separator);
    csv_set_space_func(&csv, separator == '\t' ? is_space : NULL);
    bool parsed = csv_parse(&csv, text, size, on_cell, end_row, parser) == size &&
                  csv_fini(&csv, on_cell, end_row, parser) == 0;
    csv_free(&csv);
    return parsed;
}

/* A title may hold anything, so each of the first lines is parsed by itself. */
static const char *find_header(const char *text, char separator, SheetReader reader, size_t *line) {
    SCOPED_ARENA(arena);
    Strings previous = {0};
    const char *start = NULL;
    for (size_t number = 0, seen = 0; seen < LINES_OF_A_TITLE; number++) {
        Parser parser = {.arena = arena};
        size_t length = strcspn(text, "\r\n");
        parse(text, length, separator, NULL, &parser);
        arena = parser.arena;
        Strings row = trimmed(parser.row.cells, &parser.margin, true);
        if ((row.count || !*text) && start && reader.is_header(previous, row))
            return start;
        if (!*text)
            break;
        if (row.count) {
            previous = row;
            start = text;
            *line = number;
            seen++;
        }
        text += length + (text[length] != '\0');
    }
    return NULL;
}

bool sheet_read(const char *text, const char *path, SheetReader reader, Error *error) {
    for (const char *separator = ",;\t"; *separator; separator++) {
        Parser parser = {reader, {.is_plain = *separator == ','}, .error = error};
        const char *header = find_header(text, *separator, reader, &parser.row.line);
        if (!header)
            continue;
        bool parsed = parse(header, strlen(header), *separator, on_row, &parser);
        arena_free(&parser.arena);
        if (parser.failed)
            return fail_within(error, "%s:%zu: ", path, parser.row.line);
        return parsed ||
               fail(error, ERROR_INPUT,
                    "%s:%zu: a quotation mark is out of place; save the file as CSV again", path,
                    parser.row.line + 1);
    }
    return fail(error, ERROR_INPUT, "%s:1: %s", path, reader.lacks_header);
}

static bool heads_sizes(Strings row, Strings next) {
    EACH(cell, row)
        if (isdigit((unsigned char)**cell) ||
            (*cell)[strspn(*cell,
                           "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_")])
            return false;
    EACH(cell, next) /* the values of a gs.one_of may be names */
        if ((**cell || cell == next.items) && strchr("+-0123456789", **cell))
            return true;
    return false;
}

typedef struct {
    SheetRows *rows;
    Arena *arena;
} Keeper;

static bool keep(void *context, const SheetRow *row, Error *error) {
    const Keeper *keeper = context;
    SheetRow *kept = LIST_ADD(keeper->arena, keeper->rows);
    (void)error;
    *kept = *row;
    schema_own(&as_row, kept, keeper->arena);
    return true;
}

bool sheet_read_sizes(const char *path, SheetRows *rows, Arena *arena, Error *error) {
    SCOPED_BUFFER(text);
    SheetReader reader = {heads_sizes,
                          "there must be a row of the sizes' names, such as m,n,weight, with rows "
                          "of numbers under it",
                          keep, &(Keeper){rows, arena}};
    return file_read_text(path, &text, error) &&
           (text.size <= MAX_SIZES_BYTES ||
            fail(error, ERROR_INPUT, "%s is over %d MiB; list each size once, with a weight", path,
                 MAX_SIZES_BYTES >> 20)) &&
           sheet_read(text.data, path, reader, error);
}
