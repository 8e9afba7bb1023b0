#include "compile/source/host_code.h"

#include "compile/source/declarations.h"

#include <ctype.h>
#include <string.h>

static bool is_of_runtime(const Token *token) {
    return token_starts_with(*token, "cuda") && token->length > 4 &&
           isupper((unsigned char)token->start[4]) &&
           !token_is_any(*token, "cudaGridDependencySynchronize cudaTextureObject_t "
                                 "cudaTriggerProgrammaticLaunchCompletion");
}

static bool is_host_code(const Declaration *function, Strings known) {
    if (!function->name || tokens_have_any(function->head, "__global__ __device__"))
        return false;
    EACH(token, function->tokens)
        if (text_starts_with(token->start, "<<<") || is_of_runtime(token) ||
            token_is_among(*token, known))
            return true;
    return token_is(*function->name, "main");
}

static void blank(char *at, const char *end) {
    for (bool in_directive = false; at < end; at++) {
        in_directive |= *at == '\n' && at[1 + strspn(at + 1, " \t")] == '#';
        if (*at == '\n' && at[-1] != '\\' && at[1 + strspn(at + 1, " \t")] != '#')
            in_directive = false;
        if (*at != '\n' && !in_directive)
            *at = ' ';
    }
}

const char *host_code_removed(const char *text, Arena *arena) {
    SCOPED_ARENA(scratch);
    Declarations all = {0};
    Strings removed = {0};
    if (!strstr(text, "<<<") && !strstr(text, "main"))
        return text;
    char *copy = arena_text(arena, text);
    declarations_add(&all, text, &scratch);
    for (size_t before = SIZE_MAX; before != removed.count;) {
        before = removed.count;
        EACH(function, all) {
            if (!is_host_code(function, removed))
                continue;
            const Token *last = &function->tokens.items[function->tokens.count - 1];
            blank(copy + (function->tokens.items->start - text),
                  copy + (last->start + last->length - text));
            strings_add(&removed, &scratch, token_text(*function->name, &scratch));
            function->name = NULL;
        }
    }
    return copy;
}
