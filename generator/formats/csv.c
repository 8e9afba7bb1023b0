/* Recordings as CSV: the parameters, then status, time_ms, compile_ms and bench_ms. */
#include "formats/formats.h"

#include <csv.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define RESULT_COLUMNS STRINGS("status", "time_ms", "compile_ms", "bench_ms")

typedef struct {
    Recording *recording;
    Strings header;
    Strings cells;
    Arena row_arena;
    size_t line;
    bool failed;
    Error *error;
} Reader;

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static bool needs_apostrophe(const char *text) {
    return text[0] && strchr("=+-@'", text[0]);
}

/* Such as 1,024: a number that a spreadsheet has formatted, or perhaps text. */
static bool has_grouped_digits(const char *text) {
    const char *comma = strrchr(text, ',');
    return comma && strlen(comma + 1) == 3 && !text[strspn(text, "0123456789,")];
}

static Value value_of(const char *cell) {
    int64_t integer;
    double real;
    if (cell[0] == '\'')
        return TEXT_VALUE(cell + 1);
    if (text_to_integer(cell, &integer))
        return INTEGER_VALUE(integer);
    if (text_to_real(cell, &real) && isfinite(real))
        return real == floor(real) && fabs(real) < 1e15 ? INTEGER_VALUE(real) : REAL_VALUE(real);
    if (strcasecmp(cell, "true") == 0 || strcasecmp(cell, "false") == 0)
        return FLAG_VALUE(strlen(cell) == strlen("true"));
    return cell[0] ? TEXT_VALUE(cell) : (Value){0};
}

static bool read_header(Reader *reader) {
    Arena *arena = &reader->recording->arena;
    for (size_t i = 0; i < reader->cells.count; i++) {
        const char *name = arena_text(arena, reader->cells.items[i]);
        for (size_t k = 0; k < RESULT_COLUMNS.count; k++)
            if (strcasecmp(name, RESULT_COLUMNS.items[k]) == 0)
                name = RESULT_COLUMNS.items[k];
        if (!name[0] || strings_find(reader->header, name) >= 0)
            return fail(reader->error, ERROR_INPUT,
                        "column %zu of the header is %s; give each column a name of its own", i + 1,
                        name[0] ? "a repeat" : "empty");
        if (!text_equal(name, text_made_valid(arena, name)))
            return fail(reader->error, ERROR_INPUT,
                        "a column's name is not UTF-8; save the file as UTF-8");
        strings_add(&reader->header, arena, name);
    }
    if (reader->header.count == 1 && strpbrk(reader->header.items[0], ";\t"))
        return fail(reader->error, ERROR_INPUT,
                    "the columns are parted by semicolons or tabs; save the file with commas");
    return (strings_find(reader->header, "status") >= 0 &&
            strings_find(reader->header, "time_ms") >= 0) ||
           fail(reader->error, ERROR_INPUT,
                "the first row must be a header: the parameters, then status and time_ms");
}

static bool read_cell(const char *name, const char *cell, Settings *config, Result *result,
                      Arena *arena, Error *error) {
    double *figures[] = {NULL, &result->time_ms, &result->compile_ms, &result->bench_ms};
    int column = strings_find(RESULT_COLUMNS, name);
    if (column < 0 && has_grouped_digits(cell))
        return fail(error, ERROR_INPUT,
                    "%s is '%s'; write the number without commas, or text after an apostrophe",
                    name, cell);
    if (column < 0) {
        *LIST_ADD(arena, config) = (Setting){name, value_of(cell)};
        return true;
    }
    if (column == 0)
        return schema_set(&as_status, &result->status, TEXT_VALUE(cell), arena) ||
               fail(error, ERROR_INPUT,
                    "'%s' is no status; use ok, compile_error, launch_error, crash, timeout, wrong "
                    "or overrun",
                    cell);
    return !cell[0] ||
           (text_to_real(cell, figures[column]) && *figures[column] >= 0 &&
            isfinite(*figures[column])) ||
           fail(error, ERROR_INPUT,
                "%s is '%s'; write a plain number, 0 or more, with a decimal point", name, cell);
}

static bool read_row(Reader *reader) {
    Settings config = {0};
    Result result = {0};
    if (reader->cells.count > reader->header.count)
        return fail(reader->error, ERROR_INPUT,
                    "%zu cells under a header of %zu; is there a decimal comma?",
                    reader->cells.count, reader->header.count);
    for (size_t i = 0; i < reader->header.count; i++)
        if (!read_cell(reader->header.items[i],
                       i < reader->cells.count ? reader->cells.items[i] : "", &config, &result,
                       &reader->row_arena, reader->error))
            return false;
    return recording_add(reader->recording, config, result, reader->error);
}

static void on_cell(void *data, size_t size, void *context) {
    Reader *reader = context;
    strings_add(&reader->cells, &reader->row_arena,
                arena_copy(&reader->row_arena, size ? data : "", size));
}

static void on_row(int terminator, void *context) {
    (void)terminator;
    Reader *reader = context;
    while (reader->cells.count && !reader->cells.items[reader->cells.count - 1][0])
        reader->cells.count--;
    reader->line += !reader->failed;
    if (reader->cells.count && !reader->failed)
        reader->failed = !(reader->header.count ? read_row : read_header)(reader);
    reader->cells = (Strings){0};
    arena_free(&reader->row_arena);
}

static void warn_of_stray_column(Strings header, const char *path) {
    const char *last = header.items[header.count - 1];
    if (strings_find(RESULT_COLUMNS, last) < 0)
        error_warn("%s: '%s' comes after status, but counts as a parameter; if it is none, delete "
                   "the column",
                   path, last);
}

bool csv_read(Recording *recording, const char *text, const char *path, Error *error) {
    Reader reader = {recording, .error = error};
    struct csv_parser parser;
    csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_REPALL_NL);
    bool parsed =
        csv_parse(&parser, text, strlen(text), on_cell, on_row, &reader) == strlen(text) &&
        csv_fini(&parser, on_cell, on_row, &reader) == 0;
    csv_free(&parser);
    arena_free(&reader.row_arena);
    if (reader.failed)
        return fail_within(error, "%s:%zu: ", path, reader.line);
    if (parsed && recording->count)
        warn_of_stray_column(reader.header, path);
    return parsed || fail(error, ERROR_INPUT,
                          "%s:%zu: a quotation mark is out of place; save the file as CSV again",
                          path, reader.line + 1);
}

static void print_cell(Value value) {
    SCOPED_ARENA(arena);
    const char *text = value_text(&arena, value);
    bool is_text = value.kind == VALUE_TEXT;
    if (is_text &&
        (needs_apostrophe(text) || has_grouped_digits(text) || value_of(text).kind != VALUE_TEXT))
        text = arena_format(&arena, "'%s", text);
    if (is_text && strpbrk(text, "\", "))
        csv_fwrite(stdout, text, strlen(text));
    else if (value.kind)
        fputs(text, stdout);
    putchar(',');
}

void csv_print(const Parameters *parameters, Findings findings) {
    EACH(parameter, *parameters)
        printf("%s,", parameter->name);
    puts("status,time_ms,compile_ms,bench_ms");
    EACH(finding, findings) {
        const Result *result = &finding->result;
        EACH(parameter, *parameters)
            print_cell(settings_get(finding->config, parameter->name));
        printf("%s,", status_name(result->status));
        print_cell(result->status == STATUS_OK ? REAL_VALUE(result->time_ms) : (Value){0});
        printf("%g,%g\n", result->compile_ms, result->bench_ms);
    }
}
