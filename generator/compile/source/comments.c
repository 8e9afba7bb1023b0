#include "compile/source/comments.h"

#include "base/file.h"
#include "compile/source/tokens.h"

#include <string.h>

/* A continuation between the two characters that start or end a comment would hide it. */
const char *c_without_comments(const char *text, Arena *arena) {
    SCOPED_BUFFER(code);
    Lines lines = lines_of(text, arena);
    EACH(line, lines)
        buffer_format(&code, "%s\n", line->text);
    return strstr(text, "*\\\n") || strstr(text, "/\\\n") ? NULL : buffer_finish(&code, arena);
}

static void end_line(Buffer *code) {
    while (code->size && code->data[code->size - 1] == ' ')
        code->data[--code->size] = '\0';
    if (code->size && code->data[code->size - 1] != '\n')
        buffer_put(code, "\n");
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
            end = is_triple ? close + 3
                            : end + (is_quote ? token_next(&(const char *){end}).length : 1);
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
    if ((is_c || text_equal(ending, "py")) && file_read_code(path, &text, &(Error){0}))
        code = (is_c ? c_without_comments : python_without_comments)(text.data, &arena);
    return code ? digest_of_text(code) : digest_of_file(path);
}
