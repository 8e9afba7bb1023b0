/* Checks and times a launch batch of variants.
 *
 * The launch batch goes in rounds. In each, every variant that is not done queues its samples and a
 * check, and the CPU then waits once for them all. */
#pragma once

#include "device/bench.h"

/* Adds the outcomes to the reply. After a crash or an overrun, some orders have none, and the
 * data is spoilt. An error is a fault of the script or of the device. */
bool measure_batch(Bench *bench, LaunchBatch batch, Reply *reply, Arena *arena, Error *error);
/* Launches a variant once and checks only that it stayed within its buffers. */
bool measure_reference(Bench *bench, const Runnable *runnable, Result *result, Arena *arena,
                       Error *error);
