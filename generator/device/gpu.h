/* Opening a device and describing it. Only a worker process calls these. */
#pragma once

#include "base/json.h"
#include "runtime/driver.h"

/* "cuda" or "host". */
bool gpu_open_driver(gs_driver *driver, const char *kind, Error *error);
/* What a script sees, under "facts", and beside it the memory, the peaks and the driver. */
json_t *gpu_describe(const gs_driver *driver, int ordinal, Error *error);
