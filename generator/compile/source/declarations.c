#include "compile/source/declarations.h"

/* Words that take parentheses, and are not what a declaration declares. */
static const char attributes[] =
    "__align__ __attribute__ __cluster_dims__ __declspec __launch_bounds__ __maxnreg__ alignas "
    "decltype noexcept requires sizeof static_assert throw";

bool tokens_have_any(Tokens tokens, const char *words) {
    EACH(token, tokens)
        if (token_is_any(*token, words))
            return true;
    return false;
}

/* Angles nest only within angles, and only after a name, since they may also compare. */
const Token *token_closing(const Token *open, const Token *end) {
    bool in_angles = *open->start == '<';
    for (const Token *at = open + 1; at < end; at++) {
        if (token_is_any(*at, in_angles ? ">" : ") ] }"))
            return at;
        if (token_is_any(*at, "( [ {") ||
            (in_angles && token_is(*at, "<") && token_is_name(at[-1])))
            at = token_closing(at, end);
    }
    return end;
}

static Tokens with_margins(Tokens tokens, Arena *arena) {
    Token *all = arena_new(arena, tokens.count + 2 * (size_t)TOKEN_MARGIN, sizeof *all);
    for (size_t i = 0; i < tokens.count + 2 * (size_t)TOKEN_MARGIN; i++)
        all[i] = i >= TOKEN_MARGIN && i - TOKEN_MARGIN < tokens.count
                     ? tokens.items[i - TOKEN_MARGIN]
                     : (Token){"", 0};
    return (Tokens){all + TOKEN_MARGIN, tokens.count};
}

static void add_macro(Declarations *declarations, Tokens line, Arena *arena) {
    if (line.count < 3 || !token_is(line.items[1], "define"))
        return;
    Tokens tokens = with_margins((Tokens){line.items + 2, line.count - 2}, arena);
    Declaration macro = {tokens, .scope = "", .is_macro = true};
    *LIST_ADD(arena, &macro.names) = tokens.items;
    *LIST_ADD(arena, declarations) = macro;
}

/* The tokens outside directives. */
static Tokens code_of(const char *text, Declarations *macros, Arena *arena) {
    Tokens code = {0};
    while (*text) {
        Tokens directive = {0};
        Token token = token_next(&text);
        Tokens *list = token_is(token, "#") ? &directive : &code;
        for (; token.length && *token.start != '\n'; token = token_next(&text))
            *LIST_ADD(arena, list) = token;
        add_macro(macros, directive, arena);
    }
    return with_margins(code, arena);
}

static void read_parameters(Declaration *function, const Token *open, Arena *arena) {
    const Token *first = open + 1;
    function->parameters.items = NULL;
    function->parameters.count = 0;
    for (const Token *at = first; at <= function->close; at++) {
        if (at < function->close && token_is_any(*at, "( [ { <")) {
            at = LESSER(token_closing(at, function->close), function->close - 1);
        } else if (at == function->close || token_is(*at, ",")) {
            if (at > first && !(at == first + 1 && token_is(*first, "void")))
                *LIST_ADD(arena, &function->parameters) = tokens_between(first, at);
            first = at + 1;
        }
    }
}

/* The name before this parenthesis, or before the template arguments that stand there. */
static const Token *name_before(const Token *open, const Token *first) {
    const Token *at = open - 1;
    for (int depth = 0; at >= first && (depth || token_is(*at, ">")); at--)
        depth += token_is(*at, ">") - token_is(*at, "<");
    return at >= first && token_is_name(*at) && !token_is_any(*at, attributes) ? at : NULL;
}

/* Reads the one that starts at `first`, and gives the token after it. */
static const Token *read_declaration(Declaration *own, const Token *first, const Token *end,
                                     Arena *arena) {
    const Token *at = first;
    bool is_initialised = false;
    if (token_is(*at, "template") && token_is(at[1], "<"))
        at = LESSER(token_closing(at + 1, end) + 1, end);
    own->template_header = tokens_between(first, at);
    const Token *head = at;
    for (; at < end && !token_is_any(*at, "; }"); at++) {
        if (token_is_name(*at) && token_is_any(at[1], "( { [ < = ; , :") &&
            !token_is_any(*at, attributes))
            *LIST_ADD(arena, &own->names) = at;
        is_initialised |=
            token_is(*at, "=") && !tokens_have_any(tokens_between(head, at), "operator");
        const Token *open = at;
        at = token_is_any(*at, "( [ {") ? token_closing(at, end) : at;
        if (at == end)
            break;
        if (token_is(*open, "(") && !is_initialised && name_before(open, head)) {
            own->name = name_before(open, head);
            own->head = tokens_between(head, own->name);
            own->close = at;
            read_parameters(own, open, arena);
        }
        if (token_is(*open, "{") && !is_initialised)
            own->body = tokens_between(open, at + 1);
        if (own->body.count &&
            (own->name || tokens_have_any(tokens_between(head, open), "operator")))
            return at + 1;
    }
    return at < end && token_is(*at, ";") ? at + 1 : at;
}

/* The brace of `namespace a::b {` or of `extern "C" {`; NULL if neither starts here. */
static const Token *scope_brace(const Token *at) {
    if (token_is(*at, "extern") && *at[1].start == '"')
        return token_is(at[2], "{") ? at + 2 : NULL;
    at += token_is(*at, "inline");
    if (!token_is(*at, "namespace"))
        return NULL;
    while (token_is_name(*at) || token_is(*at, ":"))
        at++;
    return token_is(*at, "{") ? at : NULL;
}

void declarations_add(Declarations *declarations, const char *text, Arena *arena) {
    Tokens code = code_of(text, declarations, arena);
    const Token *end = code.items + code.count;
    Strings scopes = {0};
    for (const Token *at = code.items; at < end;) {
        const Token *brace = scope_brace(at);
        if (brace) {
            bool is_named = token_is(*at, "namespace") && brace > at + 1;
            strings_add(
                &scopes, arena,
                is_named
                    ? arena_format(arena, "%s::", tokens_text(tokens_between(at + 1, brace), arena))
                    : "");
            at = brace + 1;
        } else if (token_is_any(*at, "} ;")) {
            scopes.count -= scopes.count && token_is(*at, "}");
            at++;
        } else {
            Declaration own = {.scope = text_join(arena, scopes, "")};
            own.tokens = tokens_between(at, read_declaration(&own, at, end, arena));
            *LIST_ADD(arena, declarations) = own;
            at += own.tokens.count;
        }
    }
}
