#include "base/schema.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef LIST(char) AnyList;

double round_to_digits(double value, int digits) {
    char text[32];
    snprintf(text, sizeof text, "%.*g", digits, value);
    return strtod(text, NULL);
}

static Typed write_measure(const void *data, Arena *arena) {
    double real = *(const double *)data;
    Value value = !isfinite(real) ? (Value){0}
                  : fabs(real) < 1e15 && real == floor(real)
                      ? INTEGER_VALUE(real)
                      : REAL_VALUE(round_to_digits(real, MEASURE_DIGITS));
    return TYPED(as_value, arena_copy(arena, &value, sizeof value));
}

static Typed write_typed(const void *data, Arena *arena) {
    (void)arena;
    static const Value nothing;
    return ((const Typed *)data)->data ? *(const Typed *)data : TYPED(as_value, &nothing);
}

const Schema as_flag = {FORM_FLAG, sizeof(bool)};
const Schema as_integer = {FORM_INTEGER, sizeof(int64_t)};
const Schema as_real = {FORM_REAL, sizeof(double)};
const Schema as_measure = {FORM_REAL, sizeof(double), .stand_in = write_measure};
const Schema as_text = {FORM_TEXT, sizeof(char *)};
const Schema as_digest = {FORM_DIGEST, sizeof(Digest)};
const Schema as_value = {FORM_VALUE, sizeof(Value)};
const Schema as_typed = {FORM_VALUE, sizeof(Typed), .stand_in = write_typed};
const Schema as_strings = {FORM_LIST, sizeof(Strings), .item = &as_text};
const Schema as_values = {FORM_LIST, sizeof(Values), .item = &as_value};
const Schema as_pairs = MAP(Pair, text, &as_text);

static Pair *find_pair(Pairs pairs, const char *name) {
    EACH(pair, pairs)
        if (text_equal(pair->name, name))
            return pair;
    return NULL;
}

const char *pairs_get(Pairs pairs, const char *name) {
    const Pair *pair = find_pair(pairs, name);
    return pair ? pair->text : NULL;
}

void pairs_set(Pairs *pairs, Arena *arena, const char *name, const char *text) {
    Pair *pair = find_pair(*pairs, name);
    *(pair ? pair : LIST_ADD(arena, pairs)) =
        (Pair){arena_text(arena, name), arena_text(arena, text)};
}

void pairs_merge(Pairs *pairs, Arena *arena, Pairs more) {
    EACH(pair, more)
        pairs_set(pairs, arena, pair->name, pair->text);
}

Value schema_get(Typed plain) {
    switch (plain.schema->form) {
    case FORM_FLAG:
        return FLAG_VALUE(*(const bool *)plain.data);
    case FORM_INTEGER:
        return INTEGER_VALUE(*(const int64_t *)plain.data);
    case FORM_REAL:
        return REAL_VALUE(*(const double *)plain.data);
    case FORM_TEXT:
        return schema_is_blank(plain) ? (Value){0} : TEXT_VALUE(*(const char *const *)plain.data);
    case FORM_DIGEST:
        return TEXT_VALUE(((const Digest *)plain.data)->hex);
    case FORM_CHOICE:
        return TEXT_VALUE(plain.schema->names[*(const int *)plain.data]);
    default:
        return *(const Value *)plain.data;
    }
}

bool schema_set(const Schema *schema, void *data, Value value, Arena *arena) {
    bool is_text = value.kind == VALUE_TEXT;
    switch (schema->form) {
    case FORM_FLAG:
        *(bool *)data = value.kind == VALUE_FLAG && value.flag;
        return value.kind == VALUE_FLAG;
    case FORM_INTEGER:
        *(int64_t *)data = value.integer;
        return value.kind == VALUE_INTEGER;
    case FORM_REAL:
        *(double *)data = value_number(value);
        return value_is_number(value);
    case FORM_TEXT:
        *(char **)data = is_text ? arena_text(arena, value.text) : NULL;
        return is_text;
    case FORM_DIGEST:
        *(Digest *)data = digest_parse(is_text ? value.text : "");
        return is_text && text_equal(((Digest *)data)->hex, value.text);
    case FORM_CHOICE:
        for (int *choice = data; is_text && schema->names[*choice]; ++*choice)
            if (text_equal(schema->names[*choice], value.text))
                return true;
        return false;
    default:
        *(Value *)data = is_text ? TEXT_VALUE(arena_text(arena, value.text)) : value;
        return value.kind != VALUE_NONE;
    }
}

size_t schema_count(Typed sequence) {
    const Schema *schema = sequence.schema;
    return schema->form == FORM_ARRAY     ? schema->size / schema->item->size
           : schema->form == FORM_POINTER ? !schema_is_blank(sequence)
                                          : ((const AnyList *)sequence.data)->count;
}

Typed schema_item(Typed sequence, size_t position) {
    const char *items =
        sequence.schema->form == FORM_ARRAY ? sequence.data : *(char *const *)sequence.data;
    return (Typed){sequence.schema->item, items + position * sequence.schema->item->size};
}

void schema_reserve(const Schema *schema, void *data, size_t count, Arena *arena) {
    if (schema->form != FORM_ARRAY)
        *(void **)data =
            arena_new(arena, schema->form == FORM_POINTER ? 1 : 2 * count + 1, schema->item->size);
    if (schema->form == FORM_LIST || schema->form == FORM_MAP)
        ((AnyList *)data)->count = count;
}

bool schema_is_blank(Typed typed) {
    const char *bytes = typed.data;
    return !bytes[0] && memcmp(bytes, bytes + 1, typed.schema->size - 1) == 0;
}

void schema_own(const Schema *schema, void *data, Arena *arena) {
    Typed self = {schema, data};
    if (schema_is_blank(self))
        return;
    if (schema->form == FORM_TEXT || schema->form == FORM_VALUE)
        schema_set(schema, data, schema_get(self), arena);
    for (const Field *field = schema->fields; field && field->name; field++)
        schema_own(field->schema, (char *)data + field->offset, arena);
    if (!schema->item)
        return;
    size_t count = schema_count(self);
    const void *borrowed = schema_item(self, 0).data;
    schema_reserve(schema, data, count, arena);
    memmove((void *)schema_item(self, 0).data, borrowed, count * schema->item->size);
    for (size_t i = 0; i < count; i++)
        schema_own(schema->item, (void *)schema_item(self, i).data, arena);
}
