/* The macros that each template expands. */
#pragma once

#include "base/m4.h"
#include "emit/shipment.h"

/* Bytes that an artefact carries, as C arrays, each once. */
typedef struct {
    const Job *job;
    Buffer text;
    Strings names;
} Blobs;

typedef struct {
    const Job *job;
    const Shipment *shipment;
    Arena *arena;
    Macros macros;             /* each view adds its own */
    Strings launch_parameters; /* as view_interface declares them */
    Shipments cases; /* only in the view of a whole group, whose job is then the first of them */
} View;

#define view_define(view, ...) m4_define((view)->arena, &(view)->macros, __VA_ARGS__)

/* What the header declares, which every other template needs too. */
bool view_interface(View *view, Error *error);
/* The functions of a group, which hand each call to one of its cases. */
void view_group(View *view);
bool view_library(View *view, Blobs *blobs, Error *error);
bool view_program(View *view, Blobs *blobs, Error *error);
/* Adds to `macros`, which are a row of the bundle's. */
bool view_python(const Bundle *bundle, Shipments cases, Macros *macros, Arena *arena, Error *error);
/* The parameters of one job of a wheel's extension, likewise. */
bool view_binding(const View *view, Macros *macros, Error *error);
bool view_source(View *view, const ShippedVariant *shipped, const char *launcher, Error *error);

/* Each gives a C expression in the arena, or NULL on failure. The image may be NULL. */
const char *blob_of_image(Blobs *blobs, Arena *arena, const char *kind, const Image *image,
                          Error *error);
/* A gs_fill for an argument of so many elements. Data above a limit is left out unless `always`,
 * which is for the library's constants. Captured data is never put in. */
const char *blob_fill(Blobs *blobs, Arena *arena, const Argument *argument, int64_t count,
                      bool always, Error *error);
void blobs_free(Blobs *blobs);

/* Pieces of C, in the arena. */
const char *c_extents(Arena *arena, const Expression extents[3]);
const char *c_upper(Arena *arena, const char *prefix, const char *name);
const char *c_kind(Arena *arena, const Argument *argument);
/* The type of a value or an element in the public header. */
const char *c_type(const View *view, const Argument *argument);
/* The members of a gs_layout. */
const char *c_layout(Arena *arena, const Argument *argument);
/* "x_stride1", for axis 0. */
const char *c_stride_name(Arena *arena, const Argument *argument, size_t axis);
/* An axis as a parameter, and one of its values. */
const char *c_axis(Arena *arena, const Parameter *axis);
const char *c_choice(const View *view, const Parameter *axis, Value value);
const char *c_size(const View *view, Size size);
/* " || size[0] > 8192", for each end of the range that it may serve. */
const char *c_limits(const View *view, const ShippedVariant *shipped);
/* The conditions under which it serves the strides that it is given. */
Rows c_stride_limits(const View *view, const ShippedVariant *shipped);
const char *c_config(const View *view, const ShippedVariant *shipped);
/* "NVIDIA H100, n=8192: BLOCK_X=256", safe in a comment. */
const char *c_comment(const View *view, const ShippedVariant *shipped);

static inline const char *c_element(const Argument *argument) {
    return element_types[argument->type].symbol;
}

static inline const char *view_name(const View *view) {
    return view->cases.count ? job_public_name(view->job) : view->job->name;
}

static inline bool view_is_host(const View *view) {
    return shipment_is_host(view->shipment);
}

/* The body of a function of `size` and `refusing`, which gives the chosen variant. */
Rows c_rule(Arena *arena, const DispatchRule *rule);
PRINTF_LIKE(3, 4) void add_line(Arena *arena, Rows *lines, const char *pattern, ...);
