#include "model/config.h"

#include <string.h>

void parameters_from_json(Parameters *parameters, const json_t *list) {
    parameters->count = 0;
    JSON_EACH(item, list) {
        const json_t *values = json_object_get(item, "values");
        parameters->items[parameters->count++] =
            (Parameter){json_text_at(item, "name"), values, json_array_size(values)};
    }
}

json_t *parameters_to_json(const Parameters *parameters) {
    json_t *list = json_array();
    for (size_t i = 0; i < parameters->count; i++)
        json_array_append_new(list, json_pack("{ss sO}", "name", parameters->items[i].name,
                                              "values", parameters->items[i].values));
    return list;
}

bool config_equal(const Config *left, const Config *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

Digest config_digest(const Config *config) {
    return digest_of(config, sizeof *config);
}

json_t *config_to_json(const Parameters *parameters, const Config *config) {
    json_t *object = json_object();
    for (size_t i = 0; i < parameters->count; i++)
        json_object_set(object, parameters->items[i].name,
                        json_array_get(parameters->items[i].values, config->index[i]));
    return object;
}

static bool find_value(const Parameter *parameter, const json_t *value, uint16_t *index) {
    for (*index = 0; *index < parameter->count; ++*index)
        if (json_equal(json_array_get(parameter->values, *index), value))
            return true;
    return false;
}

bool config_from_json(const Parameters *parameters, const json_t *object, Config *config) {
    *config = (Config){0};
    for (size_t i = 0; i < parameters->count; i++)
        if (!find_value(&parameters->items[i], json_object_get(object, parameters->items[i].name),
                        &config->index[i]))
            return false;
    return json_object_size(object) == parameters->count;
}

char *config_text(Arena *arena, const Parameters *parameters, const Config *config) {
    SCOPED_JSON *object = config_to_json(parameters, config);
    return json_pairs(arena, object);
}

static bool parse_value(const Parameter *parameter, const char *text, uint16_t *index,
                        Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_JSON *plain = json_loads(text, JSON_DECODE_ANY, NULL);
    SCOPED_JSON *string = json_from_text(text);
    return find_value(parameter, plain, index) || find_value(parameter, string, index) ||
           fail(error, ERROR_INPUT, "%s has no value '%s'; choose from %s", parameter->name, text,
                json_line(&arena, parameter->values));
}

bool config_parse(const Parameters *parameters, const char *text, Config *config, Error *error) {
    SCOPED_ARENA(arena);
    Strings names = {0};
    for (size_t i = 0; i < parameters->count; i++)
        strings_add(&names, &arena, parameters->items[i].name);
    Strings pairs = text_split(&arena, text, strchr(text, ',') ? "," : " ");
    for (size_t i = 0; i < pairs.count; i++) {
        char *name = arena_text(&arena, pairs.items[i] + strspn(pairs.items[i], " "));
        char *equals = strchr(name, '=');
        if (!equals)
            return fail(error, ERROR_INPUT, "'%s' is not of the form NAME=VALUE", name);
        *equals = '\0';
        int at = strings_find(names, name);
        if (at < 0)
            return fail(error, ERROR_INPUT, "there is no parameter '%s'%s", name,
                        text_suggest(&arena, name, names));
        if (!parse_value(&parameters->items[at], equals + 1, &config->index[at], error))
            return false;
    }
    return true;
}
