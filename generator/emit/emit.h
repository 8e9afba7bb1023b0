/* Turns shipments into files. */
#pragma once

#include "emit/shipment.h"

/* Builds everything in a draft folder, and only then moves it into `folder`. */
bool emit_artefact(const Bundle *bundle, const char *folder, Error *error);
