#include "compile/source/chevrons.h"

#include "compile/source/declarations.h"

#include <string.h>

/* Back over a name, with its namespaces and its template's arguments. */
static const Token *start_of_name(const Token *at, const Token *first) {
    for (int depth = 0; at > first; at--) {
        depth += token_is(at[-1], ">") - token_is(at[-1], "<");
        bool ends_name = !token_is_name(*at) && !token_is_any(at[-1], "else do");
        bool is_scope = text_starts_with(at[-1].start, "::") ||
                        (at > first + 1 && text_starts_with(at[-2].start, "::"));
        if (!depth && !token_is_any(at[-1], "< \n") && !is_scope &&
            !(token_is_name(at[-1]) && ends_name))
            break;
        if (token_is(at[-1], "\n") && token_is_name(*at) && !depth)
            break;
    }
    return at;
}

static void put_between(Buffer *out, const char *start, const char *end) {
    buffer_add(out, start, (size_t)(end - start));
}

const char *chevrons_as_calls(const char *text, Arena *arena) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(out);
    Tokens all = {0};
    const char *next = text;
    if (!strstr(text, "<<<"))
        return text;
    for (Token token; (token = token_next(&next)).length;)
        *LIST_ADD(&scratch, &all) = token;
    const Token *end = all.items + all.count;
    next = text;
    EACH(open, all) {
        const Token *close = open;
        if (open->start < next || !text_starts_with(open->start, "<<<"))
            continue;
        while (close < end && !(text_starts_with(close->start, ">>>") && close->start[3] != '>'))
            close++;
        const Token *call = LESSER(close + 3, end);
        while (call < end && token_is(*call, "\n"))
            call++;
        const Token *last = call < end && token_is(*call, "(") ? token_closing(call, end) : end;
        if (last == end)
            break;
        const char *name = GREATER(start_of_name(open, all.items)->start, next);
        put_between(&out, next, name);
        buffer_put(&out, "gs_launch([&] { ");
        put_between(&out, name, open->start);
        put_between(&out, close->start + 3, next = last->start + 1);
        buffer_put(&out, "; }, ");
        put_between(&out, open->start + 3, close->start);
        buffer_put(&out, ")");
    }
    buffer_put(&out, next);
    return buffer_finish(&out, arena);
}
