/* Typed data as JSON text, and its digest. */
#pragma once

#include "base/schema.h"

/* On one line, with sorted keys, and each real as short as it can be without loss. */
char *encode_line(Arena *arena, Typed typed);
/* The same with no care for looks, for ourselves to read. */
char *encode_quickly(Arena *arena, Typed typed);
/* Fills zeroed `data` from the arena. A member that is missing or mistyped is named. */
bool decode_text(const char *text, const Schema *schema, void *data, Arena *arena, Error *error);
bool decode_file(const char *path, const Schema *schema, void *data, Arena *arena, Error *error);
/* Prints a line on standard output. */
void print_json(Typed typed);

/* Of every field that is written, whatever the order of a map. */
Digest typed_digest(Typed typed);
bool typed_equal(const Schema *schema, const void *left, const void *right);

/* As JSON has it, but a string has no quotes. */
const char *value_text(Arena *arena, Value value);
/* "a=1 b=x", for a map of plain values. */
char *map_text(Arena *arena, Typed map);
