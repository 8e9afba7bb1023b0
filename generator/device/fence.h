/* Device memory with unmapped addresses on both sides, so that a stray read faults. */
#pragma once

#include "runtime/driver.h"

/* Rounds `bytes` up to whole pages. */
int fence_allocate(const gs_driver *driver, int device, gs_address *start, size_t *bytes);
/* The device must be idle. */
void fence_release(const gs_driver *driver, gs_address start, size_t bytes);
