/* From lock entries to the artefact, for `emit` and `build`. */
#pragma once

#include "cli/project.h"
#include "emit/shipment.h"

ShipmentOptions artefact_options(const Options *options);
/* Of each job's `shipped` entries, which must be fresh. It sets each job's `shipped_files`. */
bool artefact_make(Project *project, Error *error);
void artefact_announce(const Project *project, const char *state);
/* What Make or Ninja must watch. */
bool depfile_write(Project *project, const Bundle *bundle, Error *error);

/* A stamp lets an unchanged `build` finish without starting CUDA or a compiler. */
bool stamp_write(const Project *project, Invocation *invocation, const char *gpu, Error *error);
/* The name of this machine's GPU if nothing has changed since the stamp was written; else NULL. */
const char *stamp_check(const Project *project, Invocation *invocation);
