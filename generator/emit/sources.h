/* Writes the sources of an artefact into a folder. */
#pragma once

#include "model/job.h"

bool sources_write(const Job *job, const json_t *shipment, const char *folder, Error *error);
