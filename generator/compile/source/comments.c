#include "compile/source/comments.h"

#include "base/file.h"

#include <ctype.h>
#include <string.h>

/* Up to the closing quote, which may be missing from a line that is never compiled. */
static size_t literal_length(const char *start) {
    const char *at = start + 1;
    while (*at && *at != *start && *at != '\n')
        at += *at == '\\' && at[1] ? 2 : 1;
    return (size_t)(at - start) + (*at == *start);
}

/* A number may have apostrophes between its digits. */
static size_t word_length(const char *start) {
    const char *at = start;
    while (isalnum(*at) || *at == '_' || (isdigit(*start) && *at == '\'' && isalnum(at[1])))
        at++;
    return (size_t)(at - start);
}

static int last_of(const Buffer *code) {
    return code->size ? code->data[code->size - 1] : '\n';
}

static void end_line(Buffer *code) {
    while (last_of(code) == ' ')
        code->data[--code->size] = '\0';
    if (last_of(code) != '\n')
        buffer_put(code, "\n");
}

/* 0 if no space or comment starts here; -1 for a comment whose end is in doubt. */
static ptrdiff_t gap_length(const char *at) {
    size_t line = at[0] == '/' && at[1] == '/' ? strcspn(at, "\n") : 0;
    const char *end = at[0] == '/' && at[1] == '*' ? strstr(at + 2, "*/") : at;
    if (!end || (line && memchr(at, '\\', line)) || memmem(at, (size_t)(end - at), "\\\n", 2))
        return -1;
    return (ptrdiff_t)(line ? line : end > at ? (size_t)(end + 2 - at) : strspn(at, " \t"));
}

const char *c_without_comments(const char *text, Arena *arena) {
    SCOPED_BUFFER(code);
    for (const char *at = text; *at;) {
        ptrdiff_t gap = gap_length(at);
        size_t length =
            *at == '"' || *at == '\'' ? literal_length(at) : GREATER(word_length(at), 1);
        if (gap < 0 || (at[length - 1] == 'R' && at[length] == '"'))
            return NULL;
        if (gap && last_of(&code) != ' ' && last_of(&code) != '\n')
            buffer_put(&code, " ");
        else if (*at == '\n' && at > text && at[-1] == '\\')
            buffer_put(&code, "\n\\"); /* so that a blank line after it still ends the macro */
        else if (*at == '\n')
            end_line(&code);
        else if (!gap)
            buffer_add(&code, at, length);
        at += gap ? (size_t)gap : length;
    }
    end_line(&code);
    return buffer_finish(&code, arena);
}

/* A line that has a quote is kept whole, because an f-string may hold quotes and a # of its own. */
const char *python_without_comments(const char *text, Arena *arena) {
    SCOPED_BUFFER(code);
    for (const char *at = text; *at;) {
        const char *end = at;
        bool has_quote = false;
        while (*end && *end != '\n' && (*end != '#' || has_quote)) {
            bool is_quote = *end == '"' || *end == '\'';
            bool is_triple = is_quote && end[1] == *end && end[2] == *end;
            const char *close = is_triple ? strstr(end + 3, (char[]){*end, *end, *end, 0}) : end;
            if (!close || (is_triple && close[-1] == '\\'))
                return NULL;
            has_quote |= is_quote;
            end = is_triple ? close + 3 : end + (is_quote ? literal_length(end) : 1);
        }
        buffer_add(&code, at, (size_t)(end - at));
        end_line(&code);
        at = end + strcspn(end, "\n");
        at += *at == '\n';
    }
    return buffer_finish(&code, arena);
}

Digest digest_of_file(const char *path) {
    Digest digest = file_text_digest(path);
    return digest.hex[0] || file_digest(path, &digest, &(Error){0}) ? digest : (Digest){0};
}

Digest digest_of_code(const char *path) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    const char *ending = strrchr(path, '.') ? strrchr(path, '.') + 1 : "";
    bool is_c =
        strings_find(STRINGS("c", "cc", "cpp", "cu", "cuh", "h", "hpp", "inl"), ending) >= 0;
    const char *code = NULL;
    if ((is_c || text_equal(ending, "py")) && file_read_text(path, &text, &(Error){0}))
        code = (is_c ? c_without_comments : python_without_comments)(text.data, &arena);
    return code ? digest_of_text(code) : digest_of_file(path);
}
