/* M_bundle: the tuned variants. Made by Gridsmith; edits will be lost. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define GS_PRIVATE

#include "M_bundle.h"

#include "runtime/library/M_adaptive(adaptive, fixed).c"
#include "runtime/call.c"
#include "runtime/library/census.c"
#include "runtime/library/context.c"
#include "runtime/library/dispatch.c"
#include "runtime/driver_[||]M_host(host, cuda).c"
#include "runtime/fill.c"
#include "runtime/launch.c"

#include "M_bundle[||]_images.h"
M_jobs([|M_code|])m4_dnl
