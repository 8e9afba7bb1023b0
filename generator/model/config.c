#include "model/config.h"

#include <string.h>

static const Schema as_parameter =
    RECORD(Parameter,
    FIELD(Parameter, name, &as_text),
    FIELD(Parameter, values, &as_values));

const Schema as_parameters = {FORM_LIST, sizeof(Parameters), .item = &as_parameter};
const Schema as_settings = MAP(Setting, value, &as_value);

Value settings_get(Settings settings, const char *name) {
    EACH(setting, settings)
        if (text_equal(setting->name, name))
            return setting->value;
    return (Value){0};
}

bool settings_equal(Settings left, Settings right) {
    EACH(setting, left)
        if (!value_equal(setting->value, settings_get(right, setting->name)))
            return false;
    return left.count == right.count;
}

void configs_add(Configs *configs, const Config *config) {
    configs->items = memory_grow(configs->items, configs->count, sizeof *config);
    configs->items[configs->count++] = *config;
}

bool config_equal(const Config *left, const Config *right) {
    return memcmp(left, right, sizeof *left) == 0;
}

Digest config_digest(const Config *config) {
    return digest_of(config, sizeof *config);
}

Settings config_settings(Arena *arena, const Parameters *parameters, const Config *config) {
    Settings settings = {arena_new(arena, parameters->count, sizeof(Setting)), parameters->count};
    for (size_t i = 0; i < parameters->count; i++)
        settings.items[i] = (Setting){parameters->items[i].name,
                                      parameters->items[i].values.items[config->index[i]]};
    return settings;
}

static bool find_value(const Parameter *parameter, Value value, uint16_t *index) {
    for (*index = 0; *index < parameter->values.count; ++*index)
        if (value_equal(parameter->values.items[*index], value))
            return true;
    return false;
}

bool config_from_settings(const Parameters *parameters, Settings settings, Config *config) {
    *config = (Config){0};
    for (size_t i = 0; i < parameters->count; i++)
        if (!find_value(&parameters->items[i], settings_get(settings, parameters->items[i].name),
                        &config->index[i]))
            return false;
    return settings.count == parameters->count;
}

char *config_text(Arena *arena, const Parameters *parameters, const Config *config) {
    Settings settings = config_settings(arena, parameters, config);
    return map_text(arena, TYPED(as_settings, &settings));
}

const char *config_label(Arena *arena, const Parameters *parameters, const Config *config) {
    const char *text = config_text(arena, parameters, config);
    return specialization_is_any(config->special)
               ? arena_format(arena, "%s%s[%s]", text, text[0] ? " " : "",
                              specialization_text(config->special, arena))
               : text;
}

static bool parse_value(const Parameter *parameter, const char *text, uint16_t *index,
                        Error *error) {
    SCOPED_ARENA(arena);
    Value plain = {0};
    return (decode_text(text, &as_value, &plain, &arena, error) &&
            find_value(parameter, plain, index)) ||
           find_value(parameter, TEXT_VALUE(text), index) ||
           fail(error, ERROR_INPUT, "%s has no value '%s'; choose from %s", parameter->name, text,
                encode_line(&arena, TYPED(as_values, &parameter->values)));
}

/* A value may hold commas and spaces, as "Tile<1, 2>" does, so only one before NAME= parts two. */
static Strings split_settings(Arena *arena, const char *text) {
    static const char letters[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
    Strings pairs = {0};
    const char *start = text + strspn(text, ", ");
    for (const char *at = start; *start; at++) {
        const char *name = at + strspn(at, ", ");
        const char *end = name + strspn(name, letters);
        if (*name && !(name > at && end > name && end[0] == '=' && end[1] != '='))
            continue;
        strings_add(&pairs, arena, arena_copy(arena, start, (size_t)(at - start)));
        start = at = name;
    }
    return pairs;
}

bool config_parse(const Parameters *parameters, const char *text, Config *config, Error *error) {
    SCOPED_ARENA(arena);
    Strings names = {0};
    for (size_t i = 0; i < parameters->count; i++)
        strings_add(&names, &arena, parameters->items[i].name);
    Strings pairs = split_settings(&arena, text);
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
