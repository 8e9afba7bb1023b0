#include "model/domain.h"

#include <math.h>

static const Schema as_span =
    RECORD(Span,
    FIELD(Span, first, &as_integer),
    FIELD(Span, last, &as_integer),
    FIELD(Span, multiple, &as_integer));

const Schema as_domain = {FORM_LIST, sizeof(Domain), .item = &as_span};

static bool is_leaf(const void *node) {
    return ((const Node *)node)->factors.count == 0;
}

static const Schema as_node = RECORD(Node,
    FIELD(Node, factors, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Node, at_most, &as_integer, OPTIONAL),
    FIELD(Node, multiple_of, &as_integer, OPTIONAL),
    FIELD(Node, yes, &as_integer, OPTIONAL),
    FIELD(Node, no, &as_integer, OPTIONAL),
    FIELD(Node, variant, &as_integer, .applies = is_leaf));

const Schema as_size_record =
    RECORD(SizeRecord,
    FIELD(SizeRecord, size, &as_size),
    FIELD(SizeRecord, variant, &as_integer),
    FIELD(SizeRecord, share, &as_measure),
    FIELD(SizeRecord, held_out, &as_flag),
    FIELD(SizeRecord, searched, &as_flag, OPTIONAL));

const Schema as_dispatch = RECORD(Dispatch,
    FIELD(Dispatch, inputs, &as_digest),
    FIELD(Dispatch, tree, LIST_OF(&as_node)),
    FIELD(Dispatch, score, &as_measure),
    FIELD(Dispatch, worst, &as_measure),
    FIELD(Dispatch, worst_size, &as_size),
    FIELD(Dispatch, nearest_score, &as_measure),
    FIELD(Dispatch, fitted_sizes, &as_integer),
    FIELD(Dispatch, scored_sizes, &as_integer));

Point point_of(Size size, Strings names) {
    Point point = {0};
    EACH(name, names)
        point.at[POSITION(name, names)] = size_get(size, *name);
    return point;
}

Size point_size(Point point, Strings names, Arena *arena) {
    Size size = {0};
    EACH(name, names)
        *LIST_ADD(arena, &size) = (Extent){*name, point.at[POSITION(name, names)]};
    return size;
}

int64_t span_nearest(Span span, double value) {
    int64_t steps = llround(fmin(value, (double)span.last) / (double)span.multiple);
    return GREATER(LESSER(steps * span.multiple, span.last), span.first);
}

double node_product(const Node *node, Point point) {
    double product = 1;
    EACH(factor, node->factors)
        product *= (double)point.at[*factor];
    return product;
}

bool node_says_yes(const Node *node, Point point) {
    return node->multiple_of ? point.at[node->factors.items[0]] % node->multiple_of == 0
                             : node_product(node, point) <= (double)node->at_most;
}

size_t tree_choose(Tree tree, Point point) {
    const Node *node = tree.items;
    while (!is_leaf(node))
        node = &tree.items[node_says_yes(node, point) ? node->yes : node->no];
    return node->variant;
}

bool tree_is_sound(Tree tree, size_t sizes, size_t variants) {
    bool sound = tree.count > 0;
    EACH(node, tree) {
        EACH(factor, node->factors)
            sound &= *factor < sizes;
        sound &= is_leaf(node) ? node->variant < variants
                               : node->multiple_of >= 0 &&
                                     LESSER(node->yes, node->no) > POSITION(node, tree) &&
                                     GREATER(node->yes, node->no) < tree.count;
    }
    return sound;
}
