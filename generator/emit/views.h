/* The data that each template expands. */
#pragma once

#include "model/job.h"
#include "model/plan.h"

/* Bytes that an artefact carries, as C arrays, each once. */
typedef struct {
    const Job *job;
    Buffer text;
    json_t *names;
} Blobs;

typedef struct {
    const Job *job;
    const json_t *shipment;
    json_t *data; /* the macros; each view adds its own */
    Arena *arena;
} View;

/* What the header declares, which every other template needs too. */
bool view_interface(View *view, Error *error);
bool view_library(View *view, Blobs *blobs, Error *error);
bool view_program(View *view, Blobs *blobs, Error *error);
bool view_source(View *view, const json_t *variant, const char *launcher, Error *error);

/* Each gives a C expression in the arena, or NULL on failure. */
const char *blob_of_hash(Blobs *blobs, Arena *arena, const char *kind, const char *hash,
                         Error *error);
/* A gs_fill for an argument. Data above a limit is left out unless `always`. */
const char *blob_fill(Blobs *blobs, Arena *arena, const json_t *argument, int64_t count,
                      bool always, Error *error);
void blobs_free(Blobs *blobs);

/* Pieces of C, in the arena. */
const char *c_number(Arena *arena, const json_t *quantity);
const char *c_extents(Arena *arena, const json_t *step, const char *key);
const char *c_element(Arena *arena, const json_t *argument);
/* The type of a value or an element in the public header. */
const char *c_type(const View *view, const json_t *argument);
const char *c_size(const View *view, const json_t *size);
/* "NVIDIA H100, n=8192: BLOCK_X=256", safe in a comment. */
const char *c_comment(const View *view, const json_t *variant);

void view_set(const View *view, const char *key, const char *text);
PRINTF_LIKE(2, 3) void view_add_line(json_t *lines, const char *pattern, ...);
/* The arguments of a plan, less those that are written inside a step. */
json_t *view_own_arguments(const json_t *plan);
bool argument_is_half(const json_t *argument);
