/* Opening a device and describing it. Only a worker process calls these. */
#pragma once

#include "model/place.h"
#include "runtime/driver.h"

/* "cuda" or "host". */
bool gpu_open_driver(gs_driver *driver, const char *kind, Error *error);
/* As nvidia-smi -L shows it, and as CUDA_VISIBLE_DEVICES takes it. */
const char *gpu_uuid(const gs_driver *driver, int device, Arena *arena);
/* By its UUID if that is given, and otherwise by its number. */
bool gpu_find(const gs_driver *driver, int ordinal, const char *uuid, int *device, Error *error);
bool gpu_describe(const gs_driver *driver, int device, Hardware *hardware, Arena *arena,
                  Error *error);
