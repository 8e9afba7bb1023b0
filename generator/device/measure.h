/* Checks and times one variant. */
#pragma once

#include "device/bench.h"

/* Takes {variant, timeout, rival_ms, samples, check_only}, and gives a result's JSON, with
 * `warning` if something disturbed it. NULL is a fault of the script or of the device. */
json_t *measure_variant(Bench *bench, const json_t *request, Error *error);
/* Launches a variant once and checks only that it stayed within its buffers. */
bool measure_reference(Bench *bench, const json_t *variant, double timeout, Result *result,
                       Arena *arena, Error *error);
