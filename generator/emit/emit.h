/* Writes an artefact: sources from templates, then a library and an executable from those. */
#pragma once

#include "emit/shipment.h"

/* Builds in a draft folder, so that `folder` changes only if everything succeeds. */
bool emit_artefact(const Shipment *shipment, const char *folder, Error *error);
