/* The state of a device worker: the device, its helper kernels, and one problem's data. */
#pragma once

#include "device/device.h"
#include "device/modules.h"
#include "device/nvml.h"
#include "runtime/call.h"
#include "runtime/timer.h"
#include "runtime/verdict.h"

enum { GUARD_BYTES = 256 << 10, MOST_IN_ROUND = 16 };

/* The device memory of one argument. */
typedef struct {
    gs_address block;      /* a guard band, then `data`, then another */
    size_t fenced;         /* the block's bytes if unmapped pages surround it, and otherwise 0 */
    unsigned char pattern; /* in the guard bands */
    gs_address data;       /* what the kernel is given */
    size_t room;           /* which grows where the count depends on the configuration */
    gs_address fresh;      /* an inout's or a constant's first contents */
    gs_address want;       /* the right contents afterwards */
    gs_bits given_checksum;
    gs_bits want_checksum;
    gs_sums want_sums;
    gs_rule rule; /* the argument's, scaled to the right contents */
    gs_judge *judge;
} Slot;

/* What is checked after one variant's launches. */
typedef struct {
    gs_region regions[GS_MAX_REGIONS];
    gs_output outputs[GS_MAX_OUTPUTS];
} Checklist;

/* A place in a launch batch. It is in memory that the device can reach. */
typedef struct {
    Checklist list;
    gs_report report;
    gs_span spans[MOST_IN_ROUND + 1];
} CheckSlot;

typedef struct {
    const Device *owner;
    const Job *job;
    gs_driver driver;
    int device;
    Nvml nvml;
    double nvml_due; /* when it is next worth asking */
    double flush_mj; /* 0 until it is measured */
    gs_timer timer;
    bool is_ungated; /* because a launcher waits for the device, and so would wait for the gate */
    Modules modules;
    Digest checker; /* of the image that holds them */
    void *checkers[CHECKER_COUNT];
    gs_address totals;
    gs_address list;
    Checklist listed; /* what that will hold once the stream has caught up */
    gs_address pulse;
    CheckSlot *check_slots;

    Problem problem;
    Arena problem_arena;
    Placement placement; /* of the slots, which is the reference's while that runs */
    Slot slots[GS_MAX_ARGUMENTS];
    struct gs_texture *_Atomic textures;
} Bench;

/* Loads the helper kernels that the problem needs, unless it has them. */
bool bench_open(Bench *bench, const Problem *problem, Error *error);
/* True if `status` is 0; else an error about the device. */
bool bench_succeeded(const Bench *bench, int status, Error *error);
/* Makes a slot large enough, and lays its guards. If that fails, it is left as large as it was. */
int bench_reserve(Bench *bench, size_t position, const Argument *argument);
/* Lays the guard that follows a buffer of so many bytes. */
int bench_guard(const Bench *bench, size_t position, size_t bytes);
void bench_empty_slots(Bench *bench);

/* Of the guard that follows a buffer of so many bytes. */
static inline size_t slot_tail_bytes(const Slot *slot, size_t bytes) {
    return slot->fenced ? slot->block + slot->fenced - slot->data - bytes : GUARD_BYTES;
}
