/* Specializes the members of a domain's portfolio. */
#pragma once

#include "tune/domain/timings.h"
#include "tune/selection.h"

/* A member may get a variant that is compiled with what the domain says of its sizes. The listed
 * sizes that take the most time may each get one of their own. */
bool domain_specialize(Timings *timings, const Portfolio *portfolio, Selection *selection,
                       Error *error);
