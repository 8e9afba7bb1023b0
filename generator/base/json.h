/* Jansson, with our errors and arenas. */
#pragma once

#include "base/digest.h"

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
/* On one line, with sorted keys, and each real as short as it can be without loss. */
char *json_line(Arena *arena, const json_t *value);
/* A string from bytes that may not be UTF-8, such as a compiler's log. */
json_t *json_from_text(const char *text);
/* A measured value, to six digits. */
json_t *json_measured(double value);
/* "" or 0 where the member is absent or of another type. */
const char *json_text_at(const json_t *object, const char *key);
double json_number_at(const json_t *object, const char *key);
int64_t json_integer_at(const json_t *object, const char *key);
bool json_flag_at(const json_t *object, const char *key);
/* The list borrows the array's strings. */
Strings json_strings_at(Arena *arena, const json_t *object, const char *key);
json_t *json_from_strings(Strings list);
/* Independent of the order of members. */
Digest json_digest(const json_t *value);
/* "a=1 b=x", for an object of plain values. */
char *json_pairs(Arena *arena, const json_t *object);
