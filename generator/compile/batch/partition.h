/* Parts a source into what all variants of a batch can share and what each needs a copy of.
 *
 * Shared are the toolkit's headers, and any of the user's that come before all code and mention no
 * macro that could differ between variants. The rest, with its other headers written out, is made
 * fit to stand in a namespace. A source is refused wherever that could change what it means. */
#pragma once

#include "model/unit.h"

/* The macro that names the file in each #line of `own`. */
#define PARTITION_FILE "GRIDSMITH__FILE"

typedef struct {
    const char *shared;
    const char *own;
    const char *undo; /* removes the macros that `own` defines */
} Partition;

/* `text` is the unit's source, after m4. Paths start from the working directory. */
bool partition_source(const Unit *unit, const char *text, Partition *partition, Arena *arena);
/* Whether a macro of this name may be meant for the toolkit's headers. */
bool macro_steers_headers(const char *name);
