/* Opening a device and describing it. Only a worker process calls these. */
#pragma once

#include "model/place.h"
#include "runtime/driver.h"

/* "cuda" or "host". */
bool gpu_open_driver(gs_driver *driver, const char *kind, Error *error);
bool gpu_describe(const gs_driver *driver, int ordinal, Hardware *hardware, Arena *arena,
                  Error *error);
