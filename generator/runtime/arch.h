/* Which GPUs a cubin runs on. An architecture is 10 x major + minor: 90 for sm_90. */
#pragma once

#include <stdbool.h>

typedef enum { GS_SAME_ARCH, GS_LATER_MINOR, GS_UNFIT } gs_fit;

/* `exact` is a target such as sm_90a, which no other architecture runs. */
static inline gs_fit gs_arch_fit(int built, bool exact, int present) {
    if (built == present)
        return GS_SAME_ARCH;
    return !exact && built / 10 == present / 10 && built < present ? GS_LATER_MINOR : GS_UNFIT;
}
