#include "model/rule.h"

#include <math.h>
#include <string.h>

static bool is_leaf(const void *node) {
    return ((const Node *)node)->factors.count == 0;
}

static const Schema as_node = RECORD(Node,
    FIELD(Node, factors, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Node, at_most, &as_integer, OPTIONAL),
    FIELD(Node, multiple_of, &as_integer, OPTIONAL),
    FIELD(Node, yes, &as_integer, OPTIONAL),
    FIELD(Node, no, &as_integer, OPTIONAL),
    FIELD(Node, variant, &as_integer, .applies = is_leaf),
    FIELD(Node, by_formula, &as_flag, OPTIONAL));

static const Schema as_term =
    RECORD(Term,
    FIELD(Term, weight, &as_real),
    FIELD(Term, blocks, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Term, passes, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Term, slots, &as_integer, OPTIONAL),
    FIELD(Term, whole_waves, &as_flag, OPTIONAL),
    FIELD(Term, unless_multiples_of, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Term, by_elements, &as_flag, OPTIONAL));

const Schema as_formula = RECORD(Formula,
    FIELD(Formula, tiles, LIST_OF(&as_integer)),
    FIELD(Formula, terms, LIST_OF(&as_term)));

static const Schema as_exception = RECORD(Exception,
    FIELD(Exception, size, LIST_OF(&as_integer)),
    FIELD(Exception, variant, &as_integer));

const Schema as_dispatch_rule = RECORD(DispatchRule,
    FIELD(DispatchRule, tree, LIST_OF(&as_node)),
    FIELD(DispatchRule, formulas, LIST_OF(&as_formula), OPTIONAL),
    FIELD(DispatchRule, exceptions, LIST_OF(&as_exception), OPTIONAL));

int64_t term_tile(const Formula *formula, const Term *term, size_t size) {
    return term->by_elements ? 1 : formula->tiles.items[size];
}

static bool applies_at(const Term *term, Point point) {
    EACH(divisor, term->unless_multiples_of)
        if (point.at[POSITION(divisor, term->unless_multiples_of)] % *divisor)
            return true;
    return !term->unless_multiples_of.count;
}

double formula_cost(const Formula *formula, Point point) {
    double cost = 0;
    EACH(term, formula->terms) {
        uint64_t blocks = 1;
        double passes = 1;
        EACH(size, term->blocks)
            blocks *= gs_blocks(point.at[*size], term_tile(formula, term, *size));
        EACH(size, term->passes)
            passes *= gs_tiles(point.at[*size], term_tile(formula, term, *size));
        if (applies_at(term, point))
            cost += term->weight * gs_occupied(blocks, term->slots, term->whole_waves) * passes;
    }
    return cost;
}

static bool says_yes(const Node *node, Point point) {
    double product = 1;
    EACH(factor, node->factors)
        product *= (double)point.at[*factor];
    return node->multiple_of ? point.at[node->factors.items[0]] % node->multiple_of == 0
                             : product <= (double)node->at_most;
}

const Node *tree_leaf(Tree tree, Point point) {
    const Node *node = tree.items;
    while (!is_leaf(node))
        node = &tree.items[says_yes(node, point) ? node->yes : node->no];
    return node;
}

static size_t preferred(const DispatchRule *rule, Point point, uint64_t refusing) {
    double costs[64];
    EACH(exception, rule->exceptions)
        if (memcmp(exception->size.items, point.at, exception->size.count * sizeof *point.at) == 0)
            return exception->variant;
    const Node *leaf = tree_leaf(rule->tree, point);
    if (!leaf->by_formula)
        return leaf->variant;
    for (size_t i = 0; i < rule->formulas.count; i++)
        costs[i] = formula_cost(&rule->formulas.items[i], point);
    return (size_t)gs_cheapest(costs, (int)rule->formulas.count, refusing);
}

size_t rule_stand_in(size_t chosen, uint64_t refusing, size_t variants) {
    for (size_t i = 0; refusing >> chosen & 1 && i < variants; i++)
        chosen = refusing >> i & 1 ? chosen : i;
    return chosen;
}

size_t rule_choose(const DispatchRule *rule, Point point, uint64_t refusing, size_t variants) {
    return rule_stand_in(preferred(rule, point, refusing), refusing, variants);
}

static bool are_below(Positions positions, size_t limit) {
    EACH(position, positions)
        if (*position >= limit)
            return false;
    return true;
}

static bool formula_is_sound(const Formula *formula, size_t sizes) {
    bool sound = formula->tiles.count == sizes && formula->terms.count;
    EACH(tile, formula->tiles)
        sound &= *tile > 0;
    EACH(term, formula->terms) {
        sound &= isfinite(term->weight) && are_below(term->blocks, sizes) &&
                 are_below(term->passes, sizes) && term->slots >= term->whole_waves &&
                 term->unless_multiples_of.count <= sizes;
        EACH(divisor, term->unless_multiples_of)
            sound &= *divisor > 0;
    }
    return sound;
}

bool rule_is_sound(const DispatchRule *rule, size_t sizes, size_t variants) {
    Tree tree = rule->tree;
    bool sound = tree.count && rule->formulas.count <= variants && variants <= 64;
    EACH(node, tree)
        sound &= is_leaf(node)
                     ? node->variant < variants && (rule->formulas.count || !node->by_formula)
                     : are_below(node->factors, sizes) && node->multiple_of >= 0 &&
                           LESSER(node->yes, node->no) > POSITION(node, tree) &&
                           GREATER(node->yes, node->no) < tree.count;
    EACH(formula, rule->formulas)
        sound &= formula_is_sound(formula, sizes);
    EACH(exception, rule->exceptions)
        sound &= exception->size.count == sizes && exception->variant < variants;
    return sound;
}

const char *rule_text(const DispatchRule *rule, Arena *arena) {
    size_t leaves = (rule->tree.count + 1) / 2;
    size_t by_formula = 0;
    EACH(node, rule->tree)
        by_formula += node->by_formula;
    const char *text =
        !by_formula   ? arena_format(arena, "a tree of %zu leaves chooses among them", leaves)
        : leaves == 1 ? "the one with the least fitted cost is chosen"
                      : arena_format(arena,
                                     "a tree of %zu leaves chooses among them, and in %zu of those "
                                     "the least fitted cost decides",
                                     leaves, by_formula);
    return rule->exceptions.count
               ? arena_format(arena, "%s; %zu measured sizes go to the quickest there instead",
                              text, rule->exceptions.count)
               : text;
}

static const char *tiles_text(const Formula *formula, const Term *term, Positions sizes,
                              Strings names, Arena *arena) {
    Strings factors = {0};
    EACH(size, sizes)
        strings_add(&factors, arena,
                    term_tile(formula, term, *size) == 1
                        ? names.items[*size]
                        : arena_format(arena, "ceil(%s/%ld)", names.items[*size],
                                       term_tile(formula, term, *size)));
    return text_join(arena, factors, " * ");
}

const char *term_condition(const Term *term, Strings names, Arena *arena) {
    Strings remainders = {0};
    EACH(divisor, term->unless_multiples_of)
        if (*divisor > 1)
            strings_add(&remainders, arena,
                        arena_format(arena, "%s %% %ld",
                                     names.items[POSITION(divisor, term->unless_multiples_of)],
                                     *divisor));
    return arena_format(arena, "%s != 0",
                        remainders.count ? text_join(arena, remainders, " + ") : "0");
}

const char *formula_text(const Formula *formula, Strings names, Arena *arena) {
    SCOPED_BUFFER(text);
    EACH(term, formula->terms) {
        const char *blocks = tiles_text(formula, term, term->blocks, names, arena);
        buffer_format(&text, text.size ? " + %g" : "%g", round_to_digits(term->weight, 3));
        if (term->blocks.count)
            buffer_format(&text,
                          term->whole_waves ? " * ceil(%s / %ld)"
                          : term->slots     ? " * max(%s, %ld)"
                                            : " * %s",
                          blocks, term->slots);
        if (term->passes.count)
            buffer_format(&text, " * %s", tiles_text(formula, term, term->passes, names, arena));
        if (term->unless_multiples_of.count)
            buffer_format(&text, " * (%s)", term_condition(term, names, arena));
    }
    return buffer_finish(&text, arena);
}
