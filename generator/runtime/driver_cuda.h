#pragma once

#include "driver.h"

/* A gs_driver_opener for NVIDIA's driver. */
GS_API const char *gs_cuda_open(gs_driver *driver);
