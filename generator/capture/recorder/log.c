/* A process's log is lines of JSON that are only ever appended. Its counters are padded to a fixed
 * width and updated through a shared mapping, so a kill loses none, and a launch makes no system
 * call. */
#include "capture/recorder/recorder.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { DIGITS = 16, ROOM_FOR_LAST_LINE = 1024 };

static int file = -1;
static char *mapping;
static size_t used;
static bool is_full;

/* Containers and reused ids can give two processes the same number. */
bool log_open(const char *folder, int *memory_file) {
    SCOPED_ARENA(arena);
    char *path = arena_format(&arena, "%s/%d-XXXXXX" CAPTURE_LOG, folder, getpid());
    file = mkostemps(path, strlen(CAPTURE_LOG), O_CLOEXEC);
    if (file < 0)
        return false;
    *strrchr(path, '.') = '\0';
    *memory_file = open(arena_format(&arena, "%s" CAPTURE_MEMORY, path),
                        O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    mapping = mmap(NULL, CAPTURE_MOST_LOG, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    return *memory_file >= 0 && mapping != MAP_FAILED;
}

static bool append(const Buffer *line) {
    bool is_written = pwrite(file, line->data, line->size, (off_t)used) == (ssize_t)line->size;
    used += is_written ? line->size : 0;
    return is_written;
}

bool log_add(const Buffer *line, Counter *const *counters) {
    SCOPED_BUFFER(text);
    for (const char *at = line->data; *at; at++) {
        if (*at == '#')
            (*counters++)->offset = used + text.size;
        buffer_add(&text, *at == '#' ? "               0" : at, *at == '#' ? DIGITS : 1);
    }
    buffer_put(&text, "\n");
    if (!is_full && used + text.size + ROOM_FOR_LAST_LINE < CAPTURE_MOST_LOG && append(&text))
        return true;
    if (!is_full)
        log_omission("", "its log was full, so later kernels and shapes are not listed");
    is_full = true;
    return false;
}

void log_count(Counter *counter, uint64_t more) {
    char digits[DIGITS];
    uint64_t rest = counter->value += more;
    for (int i = DIGITS - 1; i >= 0; i--, rest /= 10)
        digits[i] = (char)(rest || i == DIGITS - 1 ? '0' + rest % 10 : ' ');
    memcpy(mapping + counter->offset, digits, DIGITS);
}

void put_quoted(Buffer *line, const char *text) {
    buffer_put(line, "\"");
    for (; *text; text++)
        buffer_add(line, *text < ' ' || *text > '~' || strchr("\"\\#", *text) ? "?" : text, 1);
    buffer_put(line, "\"");
}

void log_omission(const char *kernel, const char *pattern, ...) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    va_list values;
    va_start(values, pattern);
    buffer_put(&line, "{\"omission\": {\"kernel\": ");
    put_quoted(&line, kernel);
    buffer_put(&line, ", \"reason\": ");
    put_quoted(&line, arena_vformat(&arena, pattern, values));
    buffer_put(&line, "}}\n");
    va_end(values);
    if (!is_full && used + line.size < CAPTURE_MOST_LOG)
        append(&line);
}
