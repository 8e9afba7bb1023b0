/* A capture: the kernels that a program launched, their shapes, and the memory of a few launches.
 */
#pragma once

#include "base/codec.h"
#include "capture/format.h"
#include "runtime/launch.h"

/* Where a parameter lies in the block of them all. */
typedef struct {
    size_t offset;
    size_t bytes;
} ParameterSpan;

typedef LIST(ParameterSpan) ParameterSpans;

typedef enum { BEFORE_LAUNCH, AFTER_LAUNCH } Moment;

/* The memory from a pointer to the end of its allocation, or that of a variable. */
typedef struct {
    const char *variable; /* its symbol; "" for a pointer */
    size_t offset;        /* of the pointer among the parameters */
    int64_t address;      /* in the program */
    size_t skip;          /* the bytes of the first chunk that come before it */
    size_t bytes;
    bool holds_pointers;
    Positions chunks[2]; /* their places in the file, at each Moment */
} Region;

typedef struct {
    size_t shape; /* among those of its log */
    LIST(Region) regions;
    const char *file;
} Snapshot;

/* Launches that differ only in where their buffers are. */
typedef struct {
    size_t kernel; /* among those of its log */
    gs_shape geometry;
    const char *values; /* the parameters in hexadecimal, with its alignment for each pointer */
    int64_t launches;
    int64_t ns;
    const Snapshot *snapshot; /* may be NULL */
} LaunchShape;

typedef struct {
    const char *symbol;
    const char *name; /* as a script gives it: "ns::add<float, 4>" */
    ParameterSpans parameters;
    int64_t launches; /* all of them */
    int64_t graph_launches;
    int64_t ns;
    LIST(LaunchShape) shapes;
    Strings omissions;
} CapturedKernel;

typedef struct {
    LIST(CapturedKernel) kernels; /* by falling GPU time */
    Strings omissions;            /* that concern no one kernel */
    size_t processes;
} Capture;

extern const Schema as_geometry, as_captured_kernel, as_capture;

/* Readies a private folder for the recorder. It must be new or empty, or, if `replaces`, a capture.
 */
bool capture_create(const char *folder, bool replaces, Error *error);
/* The logs of all its processes, joined. A line that a kill cut short is left out. */
bool capture_read(Capture *capture, const char *folder, Arena *arena, Error *error);
/* Reads a part of a region. */
bool snapshot_read(const Snapshot *snapshot, const Region *region, Moment moment, void *data,
                   size_t bytes, Error *error);
/* Gives the C++ name of each symbol, without a function's result and parameters. */
bool capture_demangle(Strings symbols, Strings *names, Arena *arena, Error *error);

static inline size_t kernel_snapshots(const CapturedKernel *kernel) {
    size_t count = 0;
    EACH(shape, kernel->shapes)
        count += shape->snapshot != NULL;
    return count;
}
