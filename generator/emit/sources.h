/* Writes the sources of an artefact into a folder. */
#pragma once

#include "emit/shipment.h"

bool sources_write(const Shipment *shipment, const char *folder, Error *error);
