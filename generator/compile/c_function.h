/* The user's C: references, comparisons, `init` and `main`. */
#pragma once

#include "model/job.h"

/* The file by itself, with what it needs to compile and link. */
Unit c_file_unit(const Job *job, const Function *function, Arena *arena);
/* C that defines `void ENTRY(void **values)`, which calls the function with those arguments. */
Unit c_call_unit(const Job *job, const Function *function, const char *entry, const Plan *plan,
                 Arena *arena);
/* A plan whose one step calls a function that has `device` with the arguments of `plan`. */
Plan c_call_plan(const Job *job, const Function *function, const Plan *plan, Arena *arena);
/* C that defines ENTRY as a gs_judge. */
Unit c_judge_unit(const Job *job, const Function *function, const char *entry, Arena *arena);
/* Adds its macros and libraries to a command. `folder` is where relative paths start from. */
void c_add_linking(const Unit *unit, const char *folder, Strings *argv, Arena *arena);
/* Adds the digest of each file in the compiler's dependency list, which omits the system's. */
bool c_add_dependencies(const char *folder, const Unit *unit, Pairs *files, Arena *arena,
                        Error *error);
