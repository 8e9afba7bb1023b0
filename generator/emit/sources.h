/* The text files of an artefact. */
#pragma once

#include "emit/shipment.h"

bool sources_write(const Bundle *bundle, const char *folder, Error *error);
