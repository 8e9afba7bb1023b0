/* From lock entries to the artefact, for `emit` and `build`. */
#pragma once

#include "cli/project.h"
#include "emit/shipment.h"

ShipmentOptions artefact_options(const Options *options);
/* Of each job's `shipped` entries, which must be fresh. It sets each job's `shipped_files`. */
bool artefact_make(Project *project, Error *error);
/* Emits an entry's winner by itself, as an executable in a new folder of the cache, and gives its
 * path. The caller removes that folder. NULL on failure. */
const char *artefact_make_alone(Invocation *invocation, const LockEntry *entry, bool allow_rebuild,
                                Error *error);
/* Adds the words that run such an executable at a size. */
void artefact_add_command(Strings *argv, const char *program, Size size, Arena *arena);
void artefact_announce(const Project *project, const char *state);
/* What Make or Ninja must watch. */
bool depfile_write(Project *project, const Bundle *bundle, Error *error);

/* A stamp lets an unchanged `build` finish without starting CUDA or a compiler. */
bool stamp_write(const Project *project, Invocation *invocation, const char *gpu, Error *error);
/* The name of this machine's GPU if nothing has changed since the stamp was written; else NULL. */
const char *stamp_check(const Project *project, Invocation *invocation);
