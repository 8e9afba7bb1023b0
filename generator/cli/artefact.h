/* From a project's lock entries to its artefact, for `emit` and `build`. */
#pragma once

#include "cli/project.h"

/* The entries must be fresh. `files`, if not NULL, receives {path: digest} of the sources used. */
bool artefact_make(Project *project, const json_t *entries, json_t *files, Error *error);

/* A stamp lets an unchanged `build` finish without starting CUDA or a compiler. */
bool stamp_write(Project *project, const char *gpu, const json_t *files, Error *error);
/* The name of this machine's GPU if nothing has changed since the stamp was written; else NULL. */
const char *stamp_check(Project *project);
