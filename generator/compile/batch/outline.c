#include "compile/batch/outline.h"

#include <string.h>

static bool is_placeless(Token token) {
    bool is_raw_string =
        token.length > 1 && token.start[token.length - 1] == '"' && *token.start != '"';
    bool is_pragma =
        token_is(token, "_Pragma") && !text_starts_with(token.start, "_Pragma(\"unroll");
    return !is_raw_string && !is_pragma &&
           !token_is_any(token,
                         "__COUNTER__ __FILE__ __INCLUDE_LEVEL__ __PRETTY_FUNCTION__ typeid");
}

bool outline_add_macro(const char *line, Buffer *copy) {
    bool placeless = true;
    Token before = {"", 0};
    for (Token token; (token = token_next(&(const char *){line})).length; before = token) {
        const char *end = token.start + token.length;
        if (token_is(before, "extern") && token_is(token, "\"C\""))
            buffer_put(copy, " \"C++\"");
        else
            buffer_add(copy, line, (size_t)(end - line));
        placeless &= is_placeless(token);
        line = end;
    }
    buffer_put(copy, "\n");
    return placeless;
}

/* Whether the two tokens before a parenthesis are the end of a type and a function's name. */
static bool declares_function(const Outline *outline) {
    Strings others =
        STRINGS("__align__", "__attribute__", "__cluster_dims__", "__launch_bounds__",
                "__maxnreg__", "alignas", "decltype", "noexcept", "operator", "requires", "sizeof",
                "static_assert", "void", "int", "float", "double", "bool");
    Token type = outline->before[1];
    return !outline->in_initialiser && token_is_name(outline->before[0]) &&
           !token_is_among(outline->before[0], others) &&
           (token_is_name(type) || (type.length == 1 && strchr("*&>)]", *type.start)));
}

static void declare(Outline *outline, Token name) {
    if (!token_is_among(name, outline->declared))
        strings_add(&outline->declared, outline->arena, token_text(name, outline->arena));
}

static void follow(Outline *outline, Token token) {
    bool is_outer = outline->braces == outline->open_scopes && outline->parentheses == 0;
    Token last = outline->before[0];
    if (is_outer && token_is(token, "(") && declares_function(outline))
        declare(outline, last);
    if (is_outer && token_is_name(token) && token_is(last, "namespace") &&
        !token_is(outline->before[1], "using"))
        declare(outline, token);
    if (is_outer && token_is(token, "{") && token_is_any(last, "namespace \"C\" \"C++\""))
        outline->open_scopes++;
    if (is_outer && token.length == 1 && strchr("=;>{", *token.start))
        outline->in_initialiser = *token.start == '=' && !token_is(last, "operator");
    outline->braces += token_is(token, "{") - token_is(token, "}");
    outline->parentheses += token_is(token, "(") - token_is(token, ")");
    outline->open_scopes = LESSER(outline->open_scopes, outline->braces);
    outline->before[1] = last;
    outline->before[0] = token;
}

bool outline_add_code(Outline *outline, const char *line, Buffer *copy) {
    if (!outline->has_code)
        outline->before[0] = outline->before[1] = (Token){";", 1};
    outline->has_code = true;
    const char *at = line;
    for (Token token; (token = token_next(&at)).length;)
        follow(outline, token);
    return outline_add_macro(line, copy);
}
