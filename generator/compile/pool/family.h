/* Units that may share a batch, and what is known of compiling them. */
#pragma once

#include "compile/pool/pool.h"

typedef struct Family {
    const char *folder;
    Digest sources;
    Batching plain;
    Batching lean;
    double misjudged; /* members that failed in a batch, and then compiled alone */
    /* One member as nvcc compiles it for shipping, and lean. NULL until they are asked for. */
    const Build *by_nvcc;
    const Build *by_nvrtc;
} Family;

/* `files` are the unit's, by path. */
Family *family_of(Pool *pool, const Unit *unit, Pairs files);
/* Whether this member should be compiled both ways, to learn if they agree. */
bool family_needs_sample(const Family *family, const Unit *unit);
/* Whether they did, so that members which need not ship are compiled lean. */
bool family_is_lean(const Family *family);
