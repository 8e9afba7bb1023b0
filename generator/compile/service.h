/* The inside of a compile worker, and its messages. */
#pragma once

#include "base/worker.h"
#include "compile/toolchain.h"

typedef struct {
    Digest key; /* in the cache */
    Unit unit;
    Digest sources; /* as they were when the key was made */
    double timeout;
} Commission;

typedef struct {
    Binary binary;
    const Complaint *complaint; /* about something other than the unit */
} Delivery;

extern const Schema as_commission, as_delivery;

/* A WorkerMain whose context is the Toolchain. */
void compile_service(int channel, const void *context);
