#include "model/domain.h"

#include <math.h>

static const Schema as_span =
    RECORD(Span,
    FIELD(Span, first, &as_integer),
    FIELD(Span, last, &as_integer),
    FIELD(Span, multiple, &as_integer));

const Schema as_domain = {FORM_LIST, sizeof(Domain), .item = &as_span};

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
