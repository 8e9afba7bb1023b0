/* Tunable parameters, and a choice of one value for each. */
#pragma once

#include "model/specialization.h"

enum { MAX_PARAMETERS = 64, MAX_VALUES = 65535 };

typedef struct {
    const char *name;
    Values values;
} Parameter;

typedef LIST(Parameter) Parameters;

typedef struct {
    uint16_t index[MAX_PARAMETERS]; /* in each parameter's values; 0 past the last parameter */
    Specialization special;         /* none in a space or a search, and no script sees it */
} Config;

typedef LIST(Config) Configs;

typedef struct {
    const char *name;
    Value value;
} Setting;

/* A configuration by names and values, which keeps its meaning when the script changes. */
typedef LIST(Setting) Settings;

extern const Schema as_parameters, as_settings;

/* VALUE_NONE if there is no such name. */
Value settings_get(Settings settings, const char *name);
bool settings_equal(Settings left, Settings right);

/* To a list that is on the heap. */
void configs_add(Configs *configs, const Config *config);
bool config_equal(const Config *left, const Config *right);
Digest config_digest(const Config *config);

static inline Config config_plain(Config config) {
    config.special = (Specialization){0};
    return config;
}
/* In the order of the parameters, from which it borrows. */
Settings config_settings(Arena *arena, const Parameters *parameters, const Config *config);
/* False unless the settings give exactly these parameters, each with one of its values. */
bool config_from_settings(const Parameters *parameters, Settings settings, Config *config);
/* "BLOCK_X=64 VEC=4" */
char *config_text(Arena *arena, const Parameters *parameters, const Config *config);
/* The same, with any specialization. */
const char *config_label(Arena *arena, const Parameters *parameters, const Config *config);

/* Applies "BLOCK_X=64,VEC=4" to `config`. */
bool config_parse(const Parameters *parameters, const char *text, Config *config, Error *error);
