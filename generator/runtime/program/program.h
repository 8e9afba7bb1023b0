/* How an emitted executable describes its job to the code that runs it. It calls the library only
 * through the public header, as any other program would. */
#pragma once

#include "../arithmetic.h"
#include "../kinds.h"
#include "../launch.h"
#include "../layout.h"
#include "../timer.h"
#include "../verdict.h"

enum { GS_MAX_ITEMS = 256 };
enum { GS_EXIT_MISMATCH = 1, GS_EXIT_USAGE = 2, GS_EXIT_MISSING = 3 };

/* An argument of the job. The fields of structs follow the last argument. */
typedef struct {
    const char *name;
    gs_kind kind;
    gs_type type;
    gs_rule rule;
    gs_judge *judge;
    int owner;     /* of a field; else -1 */
    size_t offset; /* within it */
    bool optional;
    bool zeroed;
} gs_item;

/* An item at one size. */
typedef struct {
    int64_t count;
    gs_fill fill;
    gs_layout layout; /* on the device; of rank 0 if it has no shape. The host's copy is dense. */
} gs_datum;

typedef struct {
    int number; /* among the variants; -1 if there is no work */
    char description[2048];
    double tuned_ms; /* 0 unless this very size was timed on this model of GPU */
} gs_selection;

typedef struct {
    const char *name;
    const char *summary; /* of the built-in variants */
    const char *json;    /* the same, as the items of a list */
    int least_driver;
    gs_driver_opener *open;
    const unsigned char *timers[2]; /* the timer's kernels, as a cubin and as PTX */
    bool flush;
    bool graph;
    const char *size_names[GS_MAX_SIZES + GS_MAX_STRIDES]; /* and those of the strides */
    int64_t first_size[GS_MAX_SIZES];
    int size_count;
    int stride_count;
    bool needs_files; /* its inputs come from a function in Python, which it cannot call */
    const gs_item *items;
    int item_count;

    /* In each `values`, a buffer is its own pointer, and anything else is pointed to. */
    void (*init)(void **values);      /* may be NULL */
    void (*reference)(void **values); /* may be NULL */
    void (*describe)(int variant, const int64_t *size, gs_math *math, gs_datum *data);
    int (*select)(const int64_t *size, gs_selection *selection);
    size_t (*workspace_size)(const int64_t *size);
    int (*set_constants)(void **values, const gs_datum *data);
    int (*launch)(gs_phases phases, void *stream, const int64_t *size, void **values,
                  void *workspace, size_t bytes);
    const char *(*strerror)(int status);
} gs_program;

typedef struct {
    int64_t size[GS_MAX_SIZES + GS_MAX_STRIDES];
    bool is_absent[GS_MAX_ITEMS];
    const char *load[GS_MAX_ITEMS];
    const char *save[GS_MAX_ITEMS];
    bool is_set[GS_MAX_ITEMS];
    gs_bits bits[GS_MAX_ITEMS];
    int64_t repeat;
    int device;
    bool bench;
    bool verify;
    bool info;
    bool json;
} gs_options;

/* Prints a message, and ends the program with that status. */
GS_API _Noreturn __attribute__((format(printf, 3, 4))) void
gs_die(const gs_program *program, int status, const char *pattern, ...);
GS_API void gs_parse_options(const gs_program *program, int count, char **words,
                             gs_options *options);
