/* The state of a device worker: the device, its helper kernels, and one problem's data. */
#pragma once

#include "device/device.h"
#include "device/kernels/findings.h"
#include "device/nvml.h"
#include "runtime/call.h"
#include "runtime/timer.h"

enum { GUARD_BYTES = 256 << 10, MAX_REGIONS = 5 * GS_MAX_ARGUMENTS };

/* Device memory between two guard bands. */
typedef struct {
    gs_address block;
    gs_address data;
    size_t bytes;
} Guarded;

typedef struct {
    Guarded live;     /* what the kernel is given */
    gs_address fresh; /* an inout's or a constant's first contents */
    gs_address want;  /* the right contents afterwards */
} Slot;

/* What comes back from the device after a check. */
typedef struct {
    gs_mismatches mismatches[GS_MAX_ARGUMENTS];
    gs_bits sums[MAX_REGIONS];
} Evidence;

typedef struct {
    const Device *owner;
    const Job *job;
    gs_driver driver;
    int device;
    Nvml nvml;
    double nvml_due; /* when it is next worth asking */
    gs_timer timer;
    void *checksum;
    void *spoil;
    void *compare;
    gs_address findings;
    gs_address regions;

    Problem problem;
    Arena problem_arena;
    Slot slots[GS_MAX_ARGUMENTS];
    struct {
        gs_region extent[MAX_REGIONS];
        size_t argument[MAX_REGIONS];
        const char *offence[MAX_REGIONS]; /* what a change there means */
        gs_bits sums[MAX_REGIONS];
        size_t count;
    } watched;
} Bench;

/* Loads the helper kernels. */
bool bench_open(Bench *bench, const Problem *problem, Error *error);
bool bench_load_module(const Bench *bench, const Image *image, void **module, Error *error);
/* True if `status` is 0; else an error about the device. */
bool bench_succeeded(const Bench *bench, int status, Error *error);

int guarded_allocate(const Bench *bench, Guarded *guarded, const Argument *argument,
                     size_t position);
void guarded_release(const Bench *bench, Guarded *guarded);
