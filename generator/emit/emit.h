/* Writes an artefact: sources from templates, then a library and an executable from those.
 *
 * A shipment is a JSON object:
 *
 *   variants  each with gpu, size, config, time_ms, rank and rebuilt; its `plan` and `record` (see
 *             model/job.h); `binaries` and perhaps `ptx`; and `text`, its source, if that is wanted
 *   adaptive  whether runners-up are tried at run time
 *   timer     the hash of the timer's PTX, except for the host device
 *   init, verify   units of C; `include`, their folders */
#pragma once

#include "model/job.h"

/* Builds in a draft folder, so that `folder` changes only if everything succeeds. */
bool emit_artefact(const Job *job, const json_t *shipment, const char *folder, Error *error);
