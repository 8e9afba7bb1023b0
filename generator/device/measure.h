/* Checks and times one variant. */
#pragma once

#include "device/bench.h"

/* Sets the reply's result and warning. An error is a fault of the script or of the device. */
bool measure_variant(Bench *bench, const Order *order, Reply *reply, Arena *arena, Error *error);
/* Launches a variant once and checks only that it stayed within its buffers. */
bool measure_reference(Bench *bench, const Runnable *runnable, Result *result, Arena *arena,
                       Error *error);
