/* Puts a problem on the device. */
#pragma once

#include "device/bench.h"

/* Replaces the bench's problem with a copy of this one, which may be the same. */
bool problem_load(Bench *bench, const Problem *problem, double *reference_ms, Error *error);
