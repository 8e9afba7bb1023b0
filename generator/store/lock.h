/* The lock file: an entry for each job, GPU and size. */
#pragma once

#include "model/entry.h"

/* No entries if there is no such file. */
bool lock_read(const char *path, LockEntries *entries, Arena *arena, Error *error);
/* Merges entries into the file, safely beside other processes. An entry for the same job, GPU and
 * size is replaced. The file is left alone if nothing would change. */
bool lock_update(const char *path, LockEntries entries, Error *error);
/* The same at a cost that does not grow with the file. They wait in a journal beside it, which
 * lock_read reads too, and which the next lock_update takes in. */
bool lock_append(const char *path, LockEntries entries, Error *error);
bool lock_has_journal(const char *path);
