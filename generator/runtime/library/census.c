/* GRIDSMITH_SIZES: counts the sizes of a library's calls, in a CSV file that gs.sizes reads.
 *
 * Each call locks the file, and raises the weight of its row in place. No count is ever held in
 * memory, so threads, processes and a kill all lose none. */
#include "library.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum {
    GS_WEIGHT_DIGITS = 12,
    GS_MOST_ROWS = 100000, /* that gs.sizes takes */
    GS_ROW_BYTES = 4096,
    GS_HINTS = 1 << 16,
};

/* Where a row was last seen, by its hash. A hint is always checked against the file. */
static _Atomic uint32_t gs_row_hints[GS_HINTS];

/* A row, from the end of the line before it. */
typedef struct {
    char text[GS_ROW_BYTES];
    size_t length; /* up to its weight */
    _Atomic uint32_t *hint;
} gs_row;

static void gs_row_of(const gs_library *library, const int64_t *size, gs_row *row) {
    uint32_t hash = 0;
    int length = snprintf(row->text, GS_ROW_BYTES, "\n%s", library->census.values);
    for (int i = 0; i < library->size_count; i++)
        length += sprintf(row->text + length, "%lld,", (long long)size[i]);
    for (int i = 0; i < length; i++)
        hash = 31 * hash + (unsigned char)row->text[i];
    row->length = (size_t)length;
    row->hint = &gs_row_hints[(hash ^ (uint32_t)(uintptr_t)library) % GS_HINTS];
}

/* False unless the row is at that place, as this code wrote it. */
static bool gs_raise_weight(int file, const gs_row *row, off_t at) {
    char found[GS_ROW_BYTES + GS_WEIGHT_DIGITS + 1];
    char *digits = found + row->length;
    size_t bytes = row->length + GS_WEIGHT_DIGITS + 1;
    if (pread(file, found, bytes, at) != (ssize_t)bytes ||
        memcmp(found, row->text, row->length) != 0 || digits[GS_WEIGHT_DIGITS] != '\n' ||
        strspn(digits, "0123456789") != GS_WEIGHT_DIGITS)
        return false;
    for (int i = GS_WEIGHT_DIGITS - 1; i >= 0 && ++digits[i] > '9'; i--)
        digits[i] = '0';
    *row->hint = (uint32_t)at;
    return pwrite(file, digits, GS_WEIGHT_DIGITS, at + (off_t)row->length) == GS_WEIGHT_DIGITS;
}

/* A spreadsheet may have saved the file since, with a BOM and CRLF. */
static bool gs_is_header(const char *line, const char *header) {
    line += strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
    return strcspn(line, "\r\n") == strlen(header) &&
           strncasecmp(line, header, strlen(header)) == 0;
}

/* Looks through the file for the row, and adds it if it is not there. Gives what went wrong, or
 * NULL. */
static const char *gs_count_anew(FILE *file, const char *header, const gs_row *row) {
    char line[GS_ROW_BYTES + GS_WEIGHT_DIGITS + 2] = "\n";
    off_t end = 0;
    size_t rows = 0;
    for (; fgets(line, sizeof line, file); end += (off_t)strlen(line), rows++) {
        if (!rows && !gs_is_header(line, header))
            return "it has other columns; put %j in its name, so that each job has a file of its "
                   "own";
        if (rows && strncmp(line, row->text + 1, row->length - 1) == 0 &&
            gs_raise_weight(fileno(file), row, end - 1))
            return NULL;
    }
    if (rows > GS_MOST_ROWS)
        return "it has 100,000 sizes already";
    bool ends_line = rows && strchr(line, '\n');
    bool added = lseek(fileno(file), 0, SEEK_END) >= 0 &&
                 dprintf(fileno(file), "%s%s%0*d\n", rows ? "" : header, row->text + ends_line,
                         GS_WEIGHT_DIGITS, 1) > 0;
    return added ? NULL : strerror(errno);
}

static const char *gs_count_in(const char *path, const char *header, const gs_row *row) {
    int descriptor = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    FILE *file = descriptor < 0 ? NULL : fdopen(descriptor, "r");
    const char *problem = NULL;
    int locked = -1;
    while (file && (locked = flock(descriptor, LOCK_EX)) != 0 && errno == EINTR) {
    }
    if (locked != 0)
        problem = strerror(errno);
    else if (!gs_raise_weight(descriptor, row, *row->hint))
        problem = gs_count_anew(file, header, row);
    flock(descriptor, LOCK_UN); /* which closing would not do if another thread has forked */
    if (file)
        fclose(file);
    return problem;
}

/* Each %j becomes the job's name. */
static void gs_census_path(const char *pattern, const char *name, char *path, size_t room) {
    size_t used = 0;
    for (const char *at = pattern; *at && used < room; at++) {
        bool is_name = at[0] == '%' && at[1] == 'j';
        used += (size_t)snprintf(path + used, room - used, "%.*s", is_name ? (int)strlen(name) : 1,
                                 is_name ? name : at);
        at += is_name;
    }
}

__attribute__((noinline, cold)) static void
gs_count_size(const gs_library *library, const char *pattern, const int64_t *size) {
    static _Atomic bool has_complained;
    int saved = errno;
    char path[GS_ROW_BYTES];
    gs_row row;
    for (int i = 0; i < library->size_count; i++)
        if (size[i] < 0)
            return;
    gs_census_path(pattern, library->census.name, path, sizeof path);
    gs_row_of(library, size, &row);
    const char *problem = gs_count_in(path, library->census.header, &row);
    if (problem && !has_complained) {
        has_complained = true;
        fprintf(stderr, "%s: GRIDSMITH_SIZES cannot count a size in %s: %s\n", library->census.name,
                path, problem);
    }
    errno = saved;
}

GS_API void gs_census_note(const gs_library *library, const int64_t *size) {
    static const char *_Atomic pattern;
    if (!pattern) {
        const char *given = getenv("GRIDSMITH_SIZES");
        const char *kept = given && given[0] ? strdup(given) : NULL;
        pattern = kept ? kept : "";
    }
    if (pattern[0])
        gs_count_size(library, pattern, size);
}
