/* A rule generalises, and so is sometimes wrong at a size where the truth was measured. */
#pragma once

#include "tune/domain/timings.h"

/* The baselines that are quicker than every member at some measured size. */
Positions exceptions_needed_baselines(const Timings *timings, Positions members, Arena *arena);
/* Sends a size to the quickest member if the rule's choice is slower than the baseline there, or is
 * not the quickest at one of the heaviest listed sizes. */
void exceptions_add(const Timings *timings, Portfolio *portfolio, Arena *arena);
