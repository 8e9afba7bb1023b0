#include "compile/specialize/kernel.h"

#include <string.h>

static const char type_words[] =
    "bool char const double float int long short signed unsigned volatile __restrict __restrict__";

const char *kernel_base_name(const char *expression, Arena *arena) {
    Token name = {"", 0};
    for (Token token; (token = token_next(&expression)).length && !token_is(token, "<");)
        name = token_is_name(token) ? token : name;
    return token_text(name, arena);
}

/* A word that C++ does not have may be a macro that stands for __global__. */
bool kernel_is(const Declaration *declaration, const char *name) {
    bool has_macro = false;
    if (!declaration->name || !token_is(*declaration->name, name))
        return false;
    EACH(word, declaration->head)
        has_macro |=
            token_is_name(*word) && !token_is(word[1], ":") &&
            !token_is_any(*word, "constexpr extern inline static template void __forceinline__");
    return tokens_have_any(declaration->head, "__global__") ||
           (has_macro && tokens_have_any(declaration->head, "void") &&
            !tokens_have_any(declaration->head, "__device__ __host__"));
}

KernelParameter kernel_parameter(Tokens parameter) {
    const Token *first = parameter.items;
    const Token *end = first + parameter.count;
    const Token *star = NULL;
    const Token *at = first;
    bool has_type = false;
    for (; at < end && !token_is_any(*at, "= [ ("); at++) {
        star = !star && token_is(*at, "*") ? at : star;
        has_type |= at > first &&
                    !token_is_any(at[-1], "const volatile struct enum typename __grid_constant__");
        at = token_is(*at, "<") ? LESSER(token_closing(at, end), end - 1) : at;
    }
    bool is_named = has_type && token_is_name(at[-1]) && !token_is_any(at[-1], type_words) &&
                    !token_is_any(at[-2], ": .") && !(at < end && token_is(*at, "("));
    bool is_array = at < end && token_is(*at, "[");
    return (KernelParameter){is_named ? at - 1 : NULL,
                             star || is_array,
                             is_array && !star,
                             tokens_have_any(tokens_between(first, star ? star : at), "const"),
                             tokens_have_any(parameter, "__restrict __restrict__"),
                             is_named && !tokens_have_any(parameter, "__grid_constant__")};
}

const Token *statement_end(const Token *first, const Token *end) {
    const Token *at = first;
    if (at < end && token_is_any(*at, "if for while switch")) {
        at += 1 + token_is(at[1], "constexpr");
        return statement_end(LESSER(token_closing(at, end) + 1, end), end);
    }
    if (at < end && token_is_any(*at, "else do"))
        return statement_end(at + 1, end);
    if (at < end && token_is(*at, "{"))
        return LESSER(token_closing(at, end) + 1, end);
    while (at < end && !token_is(*at, ";"))
        at = token_is_any(*at, "( [ {") ? LESSER(token_closing(at, end) + 1, end) : at + 1;
    return LESSER(at + 1, end);
}

/* Whether this parenthesis closes the header of an `if` or a `for`. */
static bool closes_header(const Token *close) {
    const Token *at = close;
    for (int depth = 1; depth && !token_is(*at, "{");
         depth += token_is(*at, ")") - token_is(*at, "("))
        at--;
    return token_is_any(at[-1], "if for");
}

/* Any other word before it may be a macro that stands for a pragma. */
bool statement_is_open_loop(const Token *first, const Token *end) {
    if (!token_is(*first, "for") || !(token_is_any(first[-1], "{ } ; else") ||
                                      (token_is(first[-1], ")") && closes_header(first - 1))))
        return false;
    return !memchr(first[-1].start, '#', (size_t)(first->start - first[-1].start)) &&
           !tokens_have_any(tokens_between(first + 1, statement_end(first, end)), "for while");
}
