/* Jansson, for the code that reads or writes a document which no field table fits. */
#pragma once

#include "base/codec.h"

#include <jansson.h>

#define SCOPED_JSON json_auto_t

/* Declares `item` as each element of an array in turn. NULL is an empty array.
 * `break` does not leave this loop. */
#define JSON_EACH(item, array)                                                                     \
    for (size_t item##_index = 0; item##_index < json_array_size(array); item##_index++)           \
        for (json_t *item = json_array_get(array, item##_index); item; item = NULL)

/* Declares `key` as the name of each member of an object in turn. */
#define JSON_EACH_KEY(key, object)                                                                 \
    for (const char *key = json_object_iter_key(json_object_iter((json_t *)(object))); key;        \
         key = json_object_iter_key(                                                               \
             json_object_iter_next((json_t *)(object), json_object_key_to_iter(key))))

/* A new reference, or NULL with an error that gives the line. */
json_t *json_parse_text(const char *text, const char *path, Error *error);
json_t *json_read_file(const char *path, Error *error);
char *json_line(Arena *arena, const json_t *value);
/* VALUE_NONE unless it is plain. Text is borrowed. */
Value json_plain(const json_t *value);

/* A new reference. */
json_t *json_encode(Typed typed);
bool json_decode(const json_t *value, const Schema *schema, void *data, Arena *arena, Error *error);
