#include "compile/specialize/reach.h"

#include "compile/source/names.h"

typedef struct {
    Declarations all;
    DigestMap by_name;
    size_t *places; /* for each declaration, its place in the reach, from 1 */
    Reach reach;
    Arena *arena;
} Walk;

static void visit_names(Walk *self, Tokens tokens, bool is_outside);

/* A macro is expanded where it is used, and any other declaration stands outside the kernel. */
static void visit(Walk *self, size_t position, bool is_outside) {
    const Declaration *declaration = &self->all.items[position];
    is_outside |= !declaration->is_macro;
    if (self->places[position] &&
        self->reach.items[self->places[position] - 1].is_outside >= is_outside)
        return;
    if (!self->places[position]) {
        LIST_ADD(self->arena, &self->reach)->declaration = declaration;
        self->places[position] = self->reach.count;
    }
    self->reach.items[self->places[position] - 1].is_outside = is_outside;
    visit_names(self, declaration->tokens, is_outside);
}

static void visit_names(Walk *self, Tokens tokens, bool is_outside) {
    EACH(token, tokens)
        EACH_NAMED(entry, &self->by_name, *token)
            visit(self, entry->position, is_outside);
}

/* An operator or a `using` is used without being named. What a macro declares cannot be told. */
static bool is_unnamed(const Walk *self, const Declaration *declaration) {
    if (declaration->is_macro || tokens_have_any(declaration->head, "__global__"))
        return false;
    EACH(name, declaration->names)
        if (names_is_macro_call(&self->by_name, self->all, *name))
            return true;
    const Token *end = declaration->body.count
                           ? declaration->body.items
                           : declaration->tokens.items + declaration->tokens.count;
    return tokens_have_any(tokens_between(declaration->tokens.items, end), "operator") ||
           (token_is(declaration->tokens.items[0], "using") &&
            token_is(declaration->tokens.items[1], "namespace"));
}

Reach reach_from(const Declaration *kernel, Declarations all, Arena *arena) {
    Walk self = {all, .places = arena_new(arena, all.count, sizeof(size_t)), .arena = arena};
    EACH(declaration, all)
        EACH(name, declaration->names)
            if (declaration != kernel && !tokens_have_any(declaration->head, "__global__"))
                names_add(&self.by_name, **name, POSITION(declaration, all), arena);
    LIST_ADD(arena, &self.reach)->declaration = kernel;
    visit_names(&self, kernel->tokens, false);
    EACH(declaration, all)
        if (is_unnamed(&self, declaration))
            visit(&self, POSITION(declaration, all), true);
    digest_map_free(&self.by_name);
    return self.reach;
}

const Declaration *reach_find(Reach reach, Token name) {
    EACH(reached, reach)
        EACH(own, reached->declaration->names)
            if (reached != reach.items && token_equal(**own, name))
                return reached->declaration;
    return NULL;
}
