/* Puts a problem on the device. */
#pragma once

#include "device/bench.h"

/* Replaces the bench's problem with a copy of this one, which may be the same. */
bool problem_load(Bench *bench, const Problem *problem, Reply *reply, Arena *arena, Error *error);
/* Only uploads a problem whose dataset another process has completed in `file`. Nothing can be
 * compared afterwards. The problem must outlive its use. */
bool problem_adopt(Bench *bench, const Problem *problem, int file, Error *error);
