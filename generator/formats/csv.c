/* Recordings as CSV: the parameters, then status, time_ms, compile_ms and bench_ms. */
#include "formats/formats.h"

#include "formats/sheet.h"

#include <csv.h>
#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#define RESULT_COLUMNS STRINGS("status", "time_ms", "compile_ms", "bench_ms")

/* What an export adds. Each is a field of Result. */
#define MORE_COLUMNS STRINGS("registers", "local_bytes", "shared_bytes", "occupancy", "energy_mj")

typedef struct {
    Recording *recording;
    Strings header;
    size_t status; /* its column */
} Reader;

/* A spreadsheet runs a cell that starts like a formula, unless an apostrophe comes first. */
static bool needs_apostrophe(const char *text) {
    return text[0] && strchr("=+-@'", text[0]);
}

/* Such as 1,024: a number that a spreadsheet has formatted, or perhaps text. */
static bool has_grouped_digits(const char *text, char mark) {
    const char *last = strrchr(text, mark);
    return last && strlen(last + 1) == 3 &&
           !text[strspn(text, mark == ',' ? "0123456789," : "0123456789.")];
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

static int find_in_any_case(Strings names, const char *name) {
    EACH(known, names)
        if (strcasecmp(*known, name) == 0)
            return (int)POSITION(known, names);
    return -1;
}

static bool heads_recording(Strings row, Strings next) {
    (void)next;
    return find_in_any_case(row, "status") >= 0 && find_in_any_case(row, "time_ms") >= 0;
}

/* A parameter may be named `registers`, so those columns count only after the status. */
static const char *result_column(const Reader *reader, const char *name, size_t column) {
    int usual = find_in_any_case(RESULT_COLUMNS, name);
    int more = column > reader->status ? find_in_any_case(MORE_COLUMNS, name) : -1;
    return usual >= 0 ? RESULT_COLUMNS.items[usual] : more >= 0 ? MORE_COLUMNS.items[more] : NULL;
}

static bool read_header(Reader *reader, Strings cells, Error *error) {
    Arena *arena = &reader->recording->arena;
    reader->status = (size_t)find_in_any_case(cells, "status");
    for (size_t i = 0; i < cells.count; i++) {
        const char *own = result_column(reader, cells.items[i], i);
        const char *name = own ? own : arena_text(arena, cells.items[i]);
        if (!name[0] ||
            (strings_find(reader->header, name) >= 0 && strings_find(MORE_COLUMNS, name) < 0))
            return fail(error, ERROR_INPUT,
                        "column %zu of the header is %s; give each column a name of its own", i + 1,
                        name[0] ? "a repeat" : "empty");
        if (!text_equal(name, text_made_valid(arena, name)))
            return fail(error, ERROR_INPUT, "a column's name is not UTF-8; save the file as UTF-8");
        strings_add(&reader->header, arena, name);
    }
    return true;
}

/* Where commas do not part the cells, one within a number is a decimal point. */
static const char *with_point(const char *cell, Arena *arena) {
    char *copy = arena_text(arena, cell);
    char *comma = strchr(copy, ',');
    if (comma)
        *comma = '.';
    return text_to_real(copy, &(double){0}) ? copy : cell;
}

static bool read_setting(const char *name, const char *cell, bool is_plain, Settings *config,
                         Arena *arena, Error *error) {
    if (has_grouped_digits(cell, ',') && (is_plain || cell[0] != '0'))
        return fail(error, ERROR_INPUT,
                    "%s is '%s', which could be a fraction or thousands; write the number without "
                    "commas, or text after an apostrophe",
                    name, cell);
    if (!is_plain && has_grouped_digits(cell, '.') && cell[0] != '0')
        return fail(error, ERROR_INPUT,
                    "%s is '%s', which could be a fraction or thousands; save the file with "
                    "commas, or with no grouping of digits",
                    name, cell);
    *LIST_ADD(arena, config) = (Setting){name, value_of(is_plain ? cell : with_point(cell, arena))};
    return true;
}

static bool read_figure(const char *name, char *cell, Result *result, Error *error) {
    double *figure = result_figure(result, name);
    for (char *letter = cell; !figure && *letter; letter++)
        *letter = (char)tolower((unsigned char)*letter);
    if (!figure)
        return schema_set(&as_status, &result->status, TEXT_VALUE(cell), NULL) ||
               fail(error, ERROR_INPUT,
                    "'%s' is no status; use ok, compile_error, launch_error, crash, timeout, wrong "
                    "or overrun",
                    cell);
    return !cell[0] || (text_to_real(cell, figure) && *figure >= 0 && isfinite(*figure)) ||
           fail(error, ERROR_INPUT,
                "%s is '%s'; write a plain number, 0 or more, with a decimal point", name, cell);
}

static bool read_row(void *context, const SheetRow *row, Error *error) {
    SCOPED_ARENA(arena);
    Reader *reader = context;
    Settings config = {0};
    Result result = {0};
    if (!reader->header.count)
        return read_header(reader, row->cells, error);
    if (row->cells.count > reader->header.count)
        return fail(error, ERROR_INPUT,
                    "%zu cells under a header of %zu; is there a decimal comma?", row->cells.count,
                    reader->header.count);
    for (size_t i = 0; i < reader->header.count; i++) {
        const char *name = reader->header.items[i];
        const char *cell = i < row->cells.count ? row->cells.items[i] : "";
        if (!(result_column(reader, name, i)
                  ? read_figure(name,
                                arena_text(&arena, row->is_plain ? cell : with_point(cell, &arena)),
                                &result, error)
                  : read_setting(name, cell, row->is_plain, &config, &arena, error)))
            return false;
    }
    return recording_add(reader->recording, config, result, error);
}

bool csv_read(Recording *recording, const char *text, const char *path, Error *error) {
    Reader reader = {recording};
    if (!sheet_read(
            text, path,
            (SheetReader){heads_recording,
                          "the first row must be a header: the parameters, then status and time_ms",
                          read_row, &reader},
            error))
        return false;
    for (size_t i = reader.status; recording->count && i < reader.header.count; i++)
        if (!result_column(&reader, reader.header.items[i], i))
            error_warn("%s: '%s' comes after status, but counts as a parameter; if it is none, "
                       "delete the column",
                       path, reader.header.items[i]);
    return true;
}

static void print_cell(Value value) {
    SCOPED_ARENA(arena);
    const char *text = value_text(&arena, value);
    bool is_text = value.kind == VALUE_TEXT;
    if (is_text && (needs_apostrophe(text) || has_grouped_digits(text, ',') ||
                    value_of(text).kind != VALUE_TEXT))
        text = arena_format(&arena, "'%s", text);
    if (is_text && strpbrk(text, "\", "))
        csv_fwrite(stdout, text, strlen(text));
    else if (value.kind)
        fputs(text, stdout);
    putchar(',');
}

/* Readers that go by position find the first four where they always were. A column is added only
 * where something was measured for it. */
void csv_print(const Parameters *parameters, Findings findings) {
    SCOPED_ARENA(arena);
    Strings more = {0};
    for (size_t i = 0; i < MORE_COLUMNS.count; i++)
        EACH(finding, findings)
            if (*result_figure(&finding->result, MORE_COLUMNS.items[i]) > 0 ||
                (i < 4 && finding->result.registers > 0)) {
                strings_add(&more, &arena, MORE_COLUMNS.items[i]);
                break;
            }
    EACH(parameter, *parameters)
        printf("%s,", parameter->name);
    printf("status,time_ms,compile_ms,bench_ms%s%s\n", more.count ? "," : "",
           text_join(&arena, more, ","));
    EACH(finding, findings) {
        const Result *result = &finding->result;
        EACH(parameter, *parameters)
            print_cell(settings_get(finding->config, parameter->name));
        printf("%s,", status_name(result->status));
        print_cell(result->status == STATUS_OK ? REAL_VALUE(result->time_ms) : (Value){0});
        printf("%g,%g", result->compile_ms, result->bench_ms);
        EACH(name, more)
            printf(",%g", *result_figure(&finding->result, *name));
        putchar('\n');
    }
}
