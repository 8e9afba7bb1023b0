#include "base/json.h"

#include "base/file.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

json_t *json_parse_text(const char *text, const char *path, Error *error) {
    json_error_t problem;
    json_t *value = json_loads(text, JSON_DECODE_ANY, &problem);
    if (!value)
        error_set(error, ERROR_INPUT, "%s:%d: not valid JSON: %s", path, problem.line,
                  problem.text);
    return value;
}

json_t *json_read_file(const char *path, Error *error) {
    SCOPED_BUFFER(text);
    return file_read_text(path, &text, error) ? json_parse_text(text.data, path, error) : NULL;
}

char *json_line(Arena *arena, const json_t *value) {
    size_t flags = JSON_ENCODE_ANY | JSON_SORT_KEYS;
    char *text = json_dumps(value, flags | JSON_REAL_PRECISION(15));
    SCOPED_JSON *again = json_loads(text, JSON_DECODE_ANY, NULL);
    if (!json_equal(again, value)) {
        free(text);
        text = json_dumps(value, flags);
    }
    char *line = arena_text(arena, text);
    free(text);
    return line;
}

Value json_plain(const json_t *value) {
    return json_is_string(value)    ? TEXT_VALUE(json_string_value(value))
           : json_is_integer(value) ? INTEGER_VALUE(json_integer_value(value))
           : json_is_real(value)    ? REAL_VALUE(json_real_value(value))
           : json_is_boolean(value) ? FLAG_VALUE(json_is_true(value))
                                    : (Value){0};
}

/* Text such as a compiler's log may not be UTF-8. */
static json_t *encode_plain(Value value, Arena *arena) {
    json_t *plain = value.kind == VALUE_TEXT      ? json_string(value.text)
                    : value.kind == VALUE_INTEGER ? json_integer(value.integer)
                    : value.kind == VALUE_REAL    ? json_real(value.real)
                    : value.kind == VALUE_FLAG    ? json_boolean(value.flag)
                                                  : NULL;
    return plain                      ? plain
           : value.kind == VALUE_TEXT ? json_string(text_made_valid(arena, value.text))
                                      : json_null();
}

static json_t *encode(Typed typed, Arena *arena);

static json_t *encode_fields(Typed record, json_t *into, Arena *arena) {
    for (const Field *field = record.schema->fields; field->name; field++) {
        Typed member = field_of(field, record.data);
        if (!field_is_written(field, record.data))
            continue;
        json_t *value = (field->traits & NULLABLE) && schema_is_blank(member) ? json_null()
                        : (field->traits & BRACKETS) && !schema_count(member)
                            ? json_array()
                            : encode(member, arena);
        if (field->traits & FLAT)
            json_object_update_new(into, value);
        else if (json_is_array(into))
            json_array_append_new(into, value);
        else
            json_object_set_new_nocheck(into, field->name, value);
    }
    return into;
}

static json_t *encode(Typed typed, Arena *arena) {
    if (typed.schema->stand_in)
        return encode(typed.schema->stand_in(typed.data, arena), arena);
    Form form = typed.schema->form;
    if (schema_is_plain(typed.schema))
        return encode_plain(schema_get(typed), arena);
    if (form == FORM_POINTER)
        return schema_count(typed) ? encode(schema_item(typed, 0), arena) : json_null();
    json_t *whole = form == FORM_RECORD || form == FORM_MAP ? json_object() : json_array();
    if (typed.schema->fields)
        return encode_fields(typed, whole, arena);
    for (size_t i = 0; i < schema_count(typed); i++) {
        Typed item = schema_item(typed, i);
        SCOPED_JSON *name = form == FORM_MAP ? encode(TYPED(as_text, item.data), arena) : NULL;
        if (name)
            json_object_set_new_nocheck(
                whole, json_string_value(name),
                encode(field_of(&item.schema->fields[1], item.data), arena));
        else
            json_array_append_new(whole, encode(item, arena));
    }
    return whole;
}

json_t *json_encode(Typed typed) {
    SCOPED_ARENA(arena);
    return encode(typed, &arena);
}

static bool mistyped(const Schema *schema, Error *error) {
    static const char *const wanted[] = {"true or false",
                                         "a whole number",
                                         "a number",
                                         "a string",
                                         "a hash",
                                         "one of its known names",
                                         "a number, a string, true or false",
                                         "an object",
                                         "a list",
                                         "a list of another length",
                                         "a list",
                                         "an object"};
    return fail(error, ERROR_INPUT, "` must be %s", wanted[schema->form]);
}

static bool decode(const json_t *value, Typed into, Arena *arena, Error *error);

static bool decode_fields(const json_t *object, Typed into, Arena *arena, Error *error) {
    for (const Field *field = into.schema->fields; field->name; field++) {
        if (field->applies && !field->applies(into.data))
            continue;
        const json_t *value = field->traits & FLAT ? object : json_object_get(object, field->name);
        bool is_blank =
            ((field->traits & NULLABLE) && json_is_null(value)) ||
            ((field->traits & BRACKETS) && json_is_array(value) && !json_array_size(value));
        if (!value && !(field->traits & OPTIONAL))
            return fail(error, ERROR_INPUT, ".%s` is missing", field->name);
        if (value && !is_blank && !decode(value, field_of(field, into.data), arena, error))
            return field->traits & FLAT ? false : fail_within(error, ".%s", field->name);
    }
    return true;
}

static bool decode_map(const json_t *object, Typed into, Arena *arena, Error *error) {
    size_t count = 0;
    schema_reserve(into.schema, (void *)into.data, json_object_size(object), arena);
    JSON_EACH_KEY(name, object) {
        Typed item = schema_item(into, count++);
        *(char **)item.data = arena_text(arena, name);
        if (!decode(json_object_get(object, name), field_of(&item.schema->fields[1], item.data),
                    arena, error))
            return fail_within(error, ".%s", name);
    }
    return true;
}

/* Each level puts its own part of the path before the message. */
static bool decode(const json_t *value, Typed into, Arena *arena, Error *error) {
    const Schema *schema = into.schema;
    void *data = (void *)into.data;
    if (schema_is_plain(schema))
        return schema_set(schema, data, json_plain(value), arena) || mistyped(schema, error);
    if (schema->shorthand && !json_is_object(value))
        return decode(value, field_of(schema->fields, data), arena, error);
    if (schema->form == FORM_RECORD || schema->form == FORM_MAP)
        return json_is_object(value)
                   ? (schema->fields ? decode_fields : decode_map)(value, into, arena, error)
                   : mistyped(schema, error);
    schema_reserve(schema, data, json_array_size(value), arena);
    if (schema->form == FORM_POINTER)
        return decode(value, schema_item(into, 0), arena, error);
    if (!json_is_array(value) || json_array_size(value) != schema_count(into))
        return mistyped(schema, error);
    JSON_EACH(item, value)
        if (!decode(item, schema_item(into, item_index), arena, error))
            return fail_within(error, "[%zu]", item_index);
    return true;
}

bool json_decode(const json_t *value, const Schema *schema, void *data, Arena *arena,
                 Error *error) {
    Error cause;
    return decode(value, (Typed){schema, data}, arena, &cause) ||
           fail(error, ERROR_INPUT, "%s%s", cause.message[0] == '`' ? "it" : "`",
                cause.message + (cause.message[0] != '['));
}
