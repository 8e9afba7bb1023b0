/* Tunable parameters, and a choice of one value for each. */
#pragma once

#include "base/json.h"

enum { MAX_PARAMETERS = 64, MAX_VALUES = 65535 };

typedef struct {
    const char *name;
    const json_t *values; /* an array of numbers, booleans or strings */
    size_t count;
} Parameter;

typedef struct {
    Parameter items[MAX_PARAMETERS];
    size_t count;
} Parameters;

/* Positions in each parameter's values. Those past the last parameter are 0. */
typedef struct {
    uint16_t index[MAX_PARAMETERS];
} Config;

/* From [{"name": ..., "values": [...]}], which it borrows. */
void parameters_from_json(Parameters *parameters, const json_t *list);
json_t *parameters_to_json(const Parameters *parameters);

bool config_equal(const Config *left, const Config *right);
Digest config_digest(const Config *config);
/* An object with a member for each parameter, in their order. */
json_t *config_to_json(const Parameters *parameters, const Config *config);
/* False unless the object gives exactly these parameters, each with one of its values. */
bool config_from_json(const Parameters *parameters, const json_t *object, Config *config);
/* "BLOCK_X=64 VEC=4" */
char *config_text(Arena *arena, const Parameters *parameters, const Config *config);
/* Applies "BLOCK_X=64,VEC=4" to `config`. */
bool config_parse(const Parameters *parameters, const char *text, Config *config, Error *error);
