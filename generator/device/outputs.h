/* Tries a loaded problem's comparisons on outputs that no kernel made, to see that they work. */
#pragma once

#include "device/bench.h"

/* Fails if a comparison refuses the right output itself, since no variant could then pass. */
bool outputs_accept_reference(Bench *bench, Error *error);
bool outputs_describe(Bench *bench, ProblemFacts *facts, Arena *arena, Error *error);
