#include "compile/specialize/barriers.h"

#include "compile/specialize/kernel.h"

#include <string.h>

/* The operations of cooperative groups. */
static const char group_words[] =
    "sync reduce inclusive_scan exclusive_scan shfl shfl_up shfl_down shfl_xor any all ballot "
    "match_any match_all coalesced_threads binary_partition labeled_partition memcpy_async wait "
    "barrier_arrive barrier_wait invoke_one invoke_one_broadcast reduce_store_async "
    "reduce_update_async";

typedef struct {
    Reach reach;
    bool has_groups;
    bool helpers_wait; /* so that any name of theirs may */
} Barriers;

static bool is_primitive(const Barriers *self, Token token) {
    return token_starts_with(token, "__sync") || token_starts_with(token, "__shfl") ||
           token_starts_with(token, "__barrier") ||
           token_is_any(token, "__activemask __any __all __ballot") ||
           (token_starts_with(token, "__") && token.length > 5 &&
            !memcmp(token.start + token.length - 5, "_sync", 5)) ||
           (self->has_groups && token_is_any(token, group_words));
}

static const Token *first_primitive(const Barriers *self, size_t from) {
    for (const Reached *reached = self->reach.items + from;
         reached < self->reach.items + self->reach.count; reached++)
        EACH(token, reached->declaration->tokens)
            if (is_primitive(self, *token))
                return token;
    return NULL;
}

static Barriers barriers_of(Reach reach) {
    Barriers self = {reach};
    EACH(reached, reach)
        self.has_groups |= tokens_have_any(reached->declaration->tokens, "cooperative_groups");
    self.helpers_wait = first_primitive(&self, 1) != NULL;
    return self;
}

const Token *barriers_first(Reach reach) {
    Barriers self = barriers_of(reach);
    return first_primitive(&self, 0);
}

/* A macro or a variable that is made of numbers alone. */
static bool is_constant(const Declaration *declaration, Token name) {
    EACH(token, declaration->tokens)
        if (token_is_name(*token) && !token_equal(*token, name) &&
            !token_is_any(*token, "const constexpr static int unsigned long size_t"))
            return false;
    return declaration->is_macro || tokens_have_any(declaration->tokens, "const constexpr");
}

static bool may_wait(const Barriers *self, Tokens tokens) {
    EACH(token, tokens) {
        const Declaration *named =
            self->helpers_wait && token_is_name(*token) ? reach_find(self->reach, *token) : NULL;
        if (is_primitive(self, *token) || (named && !is_constant(named, *token)))
            return true;
    }
    return false;
}

static bool is_assigned(Tokens tokens, Token name) {
    EACH(token, tokens)
        if (token_equal(*token, name) &&
            ((token_is(token[1], "=") && !token_is(token[2], "=")) ||
             (token_is_any(token[1], "+ - * / % & | ^") &&
              (token_is(token[2], "=") || token_equal(token[1], token[2]))) ||
             (token_is_any(token[1], "< >") && token_equal(token[1], token[2]) &&
              token_is(token[3], "=")) ||
             (token_is_any(token[-1], "+ -") && token_equal(token[-1], token[-2]))))
            return true;
    return false;
}

static bool is_parameter_of(const Declaration *function, Token name) {
    EACH(parameter, function->parameters) {
        const Token *own = kernel_parameter(*parameter).name;
        if (own && token_equal(*own, name))
            return true;
    }
    return false;
}

/* Whether a name in the header of a statement has one value throughout a block. */
static bool is_uniform(const Barriers *self, const Declaration *function, Tokens header,
                       const Token *name) {
    const Declaration *named = reach_find(self->reach, *name);
    const Token *start_end = LESSER(statement_end(header.items, header.items + header.count),
                                    header.items + header.count);
    bool is_counter = token_is(header.items[-2], "for") &&
                      is_assigned(tokens_between(header.items, start_end), *name);
    if (is_counter || token_is(name[-1], ".") ||
        token_is_any(*name, "blockIdx blockDim gridDim warpSize auto const false int long size_t "
                            "sizeof true uint32_t unsigned"))
        return true;
    EACH(own, function->template_header)
        if (token_equal(*own, *name))
            return true;
    if (is_assigned(function->body, *name))
        return false;
    return named ? is_constant(named, *name)
                 : function == self->reach.items->declaration && is_parameter_of(function, *name);
}

static bool has_uniform_header(const Barriers *self, const Declaration *function,
                               const Token *keyword, const Token *end) {
    if (token_is(keyword[1], "constexpr"))
        return true;
    Tokens header = tokens_between(keyword + 2, token_closing(keyword + 1, end));
    EACH(token, header)
        if (token_is(*token, "[") ||
            (token_is_name(*token) && !is_uniform(self, function, header, token)))
            return false;
    return true;
}

/* An `else` is taken to diverge, whatever its `if` asks. */
static const Token *divergence_in(const Barriers *self, const Declaration *function) {
    Tokens text = function->is_macro ? function->tokens : function->body;
    const Token *end = text.items + text.count;
    EACH(token, text) {
        if (token_is_any(*token, "return goto") &&
            may_wait(self, tokens_between(statement_end(token, end), end)))
            return token;
        if (!token_is_any(*token, "if else for while do switch"))
            continue;
        Tokens statement = tokens_between(token, statement_end(token, end));
        if (may_wait(self, statement) && (!token_is_any(*token, "if for") || function->is_macro ||
                                          !has_uniform_header(self, function, token, end) ||
                                          tokens_have_any(statement, "return goto break continue")))
            return token;
    }
    return NULL;
}

const Token *barriers_divergence(Reach reach) {
    Barriers self = barriers_of(reach);
    if (!first_primitive(&self, 0))
        return NULL;
    EACH(reached, reach) {
        const Declaration *declaration = reached->declaration;
        const Token *word = divergence_in(&self, declaration);
        EACH(token, declaration->tokens)
            word = declaration->is_macro && token_is_any(*token, "return goto break continue if")
                       ? token
                       : word;
        if (word)
            return word;
    }
    return NULL;
}
