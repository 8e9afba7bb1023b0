/* How a captured program comes to call the library that was made from it. */
#pragma once

#include "emit/shipment.h"

/* The lines to put into the program, and the command that links it. `folder` holds the artefact. */
const char *way_back_text(const Bundle *bundle, const Shipment *shipment, const char *folder,
                          Arena *arena);
