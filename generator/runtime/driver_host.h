#pragma once

#include "driver.h"

/* A gs_driver_opener for the CPU. Its modules are shared objects made with host/cuda.h. */
GS_API const char *gs_host_open(gs_driver *driver);
