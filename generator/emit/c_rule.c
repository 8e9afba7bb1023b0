/* A domain's rule as plain C. */
#include "emit/views.h"

static const char *product_of(Arena *arena, const char *count, const Formula *formula,
                              const Term *term, Positions sizes) {
    Strings factors = {0};
    EACH(size, sizes)
        strings_add(&factors, arena,
                    arena_format(arena, "%s(size[%zu], %ld)", count, *size,
                                 term_tile(formula, term, *size)));
    return text_join(arena, factors, " * ");
}

static const char *term_of(Arena *arena, const Formula *formula, const Term *term) {
    SCOPED_BUFFER(text);
    buffer_format(&text, "%.9g", term->weight);
    if (term->blocks.count)
        buffer_format(&text, " * gs_occupied(%s, %ld, %s)",
                      product_of(arena, "gs_blocks", formula, term, term->blocks), term->slots,
                      term->whole_waves ? "true" : "false");
    if (term->passes.count)
        buffer_format(&text, " * (%s)", product_of(arena, "gs_tiles", formula, term, term->passes));
    Strings names = {0};
    while (names.count < term->unless_multiples_of.count)
        strings_add(&names, arena, arena_format(arena, "(uint64_t)size[%zu]", names.count));
    if (names.count)
        buffer_format(&text, " * (%s)", term_condition(term, names, arena));
    return buffer_finish(&text, arena);
}

static void add_formulas(Arena *arena, Formulas formulas, Rows *lines) {
    add_line(arena, lines, "by_formula:;");
    add_line(arena, lines, "const double costs[] = {");
    EACH(formula, formulas)
        EACH(term, formula->terms)
            add_line(arena, lines, "    %s%s%s", term == formula->terms.items ? "" : "    + ",
                     term_of(arena, formula, term),
                     POSITION(term, formula->terms) + 1 == formula->terms.count ? "," : "");
    add_line(arena, lines, "};");
    add_line(arena, lines, "return gs_cheapest(costs, %zu, refusing);", formulas.count);
}

static void add_node(Arena *arena, Tree tree, size_t position, int depth, Rows *lines) {
    const Node *node = &tree.items[position];
    Strings factors = {0};
    EACH(factor, node->factors)
        strings_add(&factors, arena,
                    arena_format(arena, node->factors.count > 1 ? "(double)size[%zu]" : "size[%zu]",
                                 *factor));
    if (!factors.count) {
        add_line(arena, lines, node->by_formula ? "%*sgoto by_formula;" : "%*sreturn %zu;",
                 4 * depth, "", node->variant);
        return;
    }
    add_line(arena, lines, node->multiple_of ? "%*sif (%s %% %ld == 0) {" : "%*sif (%s <= %ld) {",
             4 * depth, "", text_join(arena, factors, " * "),
             node->multiple_of ? node->multiple_of : node->at_most);
    add_node(arena, tree, node->yes, depth + 1, lines);
    add_line(arena, lines, "%*s}", 4 * depth, "");
    add_node(arena, tree, node->no, depth, lines);
}

Rows c_rule(Arena *arena, const DispatchRule *rule) {
    Rows lines = {0};
    bool needs_formulas = false;
    EACH(exception, rule->exceptions) {
        Strings tests = {0};
        EACH(value, exception->size)
            strings_add(
                &tests, arena,
                arena_format(arena, "size[%zu] == %ld", POSITION(value, exception->size), *value));
        add_line(arena, &lines, "if (%s)", text_join(arena, tests, " && "));
        add_line(arena, &lines, "    return %zu;", exception->variant);
    }
    add_node(arena, rule->tree, 0, 0, &lines);
    EACH(node, rule->tree)
        needs_formulas |= node->by_formula && !node->factors.count;
    if (needs_formulas)
        add_formulas(arena, rule->formulas, &lines);
    return lines;
}
