/* Launches a captured kernel again, on copies of the memory that it had. Each pointer gets a copy
 * of its own, so that every access has one owner. A fault or a hang costs only a worker. */
#pragma once

#include "base/worker.h"
#include "capture/capture.h"
#include "model/argument.h"
#include "model/unit.h"

/* A region whose start is to be compared with what it held after the captured launch. */
typedef struct {
    size_t region;
    gs_type type;
    size_t bytes;
    int64_t poison; /* if not 0, each byte holds this before the launch */
} ComparedRegion;

typedef struct {
    size_t shape; /* among the kernel's; it has a snapshot */
    gs_shape geometry;
    const char *values;  /* as in a LaunchShape */
    Positions variables; /* the regions of those that the image names after its kernel */
    LIST(ComparedRegion) comparisons;
    bool traced;
    Image image;
} Relaunch;

/* In bytes from a pointer. Both are 0 if nothing was touched. */
typedef struct {
    int64_t first;
    int64_t end;
} Touched;

typedef struct {
    Touched read;
    Touched written;
} Footprint;

typedef struct {
    const char *complaint; /* NULL if it passes under its type's usual tolerance */
    bool has_gaps;         /* some value is finite on one side alone */
    double worst;          /* the largest error */
    double typical;        /* the root mean square of the captured values */
} Agreement;

typedef struct {
    const char *failure;        /* NULL if it ran */
    LIST(Footprint) footprints; /* of each region, if it was traced */
    LIST(Agreement) agreements; /* for each comparison */
} RelaunchResult;

typedef struct {
    const CapturedKernel *kernel;
    const char *device; /* "cuda" or "host" */
    int ordinal;
    const char *cache; /* of the images */
    double timeout;
    Worker worker;
} Relauncher;

extern const Schema as_relaunch, as_relaunch_result;

/* A launch that fails is a result. An error is a fault of the capture or of the machine. */
bool relaunch_run(Relauncher *self, const Relaunch *request, RelaunchResult *result, Arena *arena,
                  Error *error);
void relaunch_stop(Relauncher *self);
