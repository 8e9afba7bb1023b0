#include "compile/source/slice.h"

#include "compile/source/declarations.h"
#include "compile/source/names.h"

#include <string.h>

typedef struct {
    Declarations all;
    DigestMap by_name;
    bool *is_kept;
    Arena arena;
} Slicer;

static void keep(Slicer *self, size_t position);

static void keep_name(Slicer *self, Token name) {
    EACH_NAMED(entry, &self->by_name, name)
        keep(self, entry->position);
}

static void keep(Slicer *self, size_t position) {
    if (self->is_kept[position])
        return;
    self->is_kept[position] = true;
    EACH(token, self->all.items[position].tokens)
        keep_name(self, *token);
}

/* An enum also declares the names within its braces. */
static void add_names(Slicer *self, const Declaration *declaration) {
    size_t position = POSITION(declaration, self->all);
    if (declaration->name && !declaration->is_macro) {
        names_add(&self->by_name, *declaration->name, position, &self->arena);
        return;
    }
    EACH(name, declaration->names)
        names_add(&self->by_name, **name, position, &self->arena);
    bool is_enum = !declaration->is_macro && tokens_have_any(declaration->tokens, "enum");
    EACH(token, declaration->body)
        if (is_enum && token_is_name(*token))
            names_add(&self->by_name, *token, position, &self->arena);
}

/* A macro that is called outside any function may declare anything. */
static bool calls_macro(const Slicer *self, const Declaration *declaration) {
    EACH(name, declaration->names)
        if (*name == declaration->tokens.items &&
            names_is_macro_call(&self->by_name, self->all, *name))
            return true;
    return false;
}

/* An operator or an assertion takes effect without being named. */
static bool must_stay(const Slicer *self, const Declaration *declaration, SliceDepth depth) {
    Tokens tokens = declaration->tokens;
    Tokens start =
        declaration->body.count ? tokens_between(tokens.items, declaration->body.items) : tokens;
    bool is_function = declaration->name && declaration->body.count;
    return !declaration->is_macro && tokens.count &&
           ((depth == SLICE_FUNCTIONS && !is_function) || !declaration->names.count ||
            tokens_have_any(start, "operator static_assert") ||
            (token_is(*tokens.items, "using") && tokens_have_any(start, "namespace")) ||
            calls_macro(self, declaration));
}

static bool starts_directive(const char *line) {
    return line[strspn(line, " \t")] == '#';
}

static void blank(char *at, const char *end) {
    for (bool in_directive = false; at < end; at++) {
        if (*at == '\n' && at[-1] != '\\')
            in_directive = starts_directive(at + 1);
        else if (*at != '\n' && !in_directive)
            *at = ' ';
    }
}

static void put_names(Buffer *out, const char *text) {
    for (Token token; (token = token_next(&text)).length;)
        if (token_is_name(token))
            buffer_format(out, "%.*s ", token.length, token.start);
}

static const char *root_names(const Unit *unit, Arena *arena) {
    SCOPED_BUFFER(names);
    Pairs macros = unit_macros(unit, arena);
    Strings lists[] = {unit->kernels, unit->variables, unit->types, unit->flags};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH(text, lists[i])
            put_names(&names, *text);
    EACH(macro, macros)
        put_names(&names, macro->text);
    return buffer_finish(&names, arena);
}

Digest slice_roots(const Unit *unit) {
    SCOPED_ARENA(arena);
    return digest_of_text(root_names(unit, &arena));
}

static void keep_roots(Slicer *self, const Unit *unit, SliceDepth depth) {
    const char *names = root_names(unit, &self->arena);
    for (Token token; (token = token_next(&names)).length;)
        keep_name(self, token);
    EACH(declaration, self->all)
        if (must_stay(self, declaration, depth))
            keep(self, POSITION(declaration, self->all));
}

const char *slice_source(const Unit *unit, const char *text, SliceDepth depth, Arena *arena) {
    Slicer self = {0};
    char *copy = arena_text(arena, text);
    declarations_add(&self.all, text, &self.arena);
    self.is_kept = arena_new(&self.arena, self.all.count + 1, sizeof(bool));
    EACH(declaration, self.all)
        add_names(&self, declaration);
    keep_roots(&self, unit, depth);
    EACH(declaration, self.all) {
        Tokens tokens = declaration->tokens;
        if (self.is_kept[POSITION(declaration, self.all)] || declaration->is_macro || !tokens.count)
            continue;
        const Token *last = &tokens.items[tokens.count - 1];
        blank(copy + (tokens.items->start - text), copy + (last->start + last->length - text));
    }
    digest_map_free(&self.by_name);
    arena_free(&self.arena);
    return copy;
}

bool source_has_host_code(const char *text) {
    Token before = {"", 0};
    for (Token token; (token = token_next(&text)).length; before = token)
        if (text_starts_with(token.start, "<<<") ||
            (token_is(before, "int") && token_is(token, "main")))
            return true;
    return false;
}
