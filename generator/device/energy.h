/* The energy of one launch, from NVML's counter. */
#pragma once

#include "device/bench.h"

/* `ms` is about how long the work takes. The cache is flushed as it is for timing. */
int energy_measure(Bench *bench, const gs_work *work, double ms, double *millijoules);
