/* The user's C: references, `init` and `main`. */
#pragma once

#include "model/job.h"

/* The C file by itself. */
Unit c_file_unit(const Job *job, const char *source);
/* C that defines `void ENTRY(void **values)`, which calls the function with those arguments. */
Unit c_call_unit(const Job *job, const Function *function, const char *entry, const Plan *plan,
                 Arena *arena);
/* Adds the digest of each file in the compiler's dependency list, which omits the system's. */
bool c_add_dependencies(const char *folder, const Unit *unit, Pairs *files, Arena *arena,
                        Error *error);
