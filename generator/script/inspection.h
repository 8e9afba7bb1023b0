/* What `gridsmith init` lets its Lua find out about a source and a capture. */
#pragma once

#include "capture/relaunch.h"
#include "compile/pool/pool.h"

typedef struct {
    Pool *pool; /* whose toolchain's folder is the new script's */
    Capture capture;
    Relauncher relauncher; /* its kernel is set from Lua */
} Inspection;
