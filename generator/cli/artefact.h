/* From lock entries to the artefact, for `emit` and `build`. */
#pragma once

#include "cli/invocation.h"
#include "emit/shipment.h"

ShipmentOptions artefact_options(const Options *options);
/* The entries must be fresh. `files` receives the digests of the sources used. */
bool artefact_make(Invocation *invocation, LockEntries entries, Pairs *files, Error *error);

/* A stamp lets an unchanged `build` finish without starting CUDA or a compiler. */
bool stamp_write(Invocation *invocation, const char *gpu, Pairs files, Error *error);
/* The name of this machine's GPU if nothing has changed since the stamp was written; else NULL. */
const char *stamp_check(Invocation *invocation);
