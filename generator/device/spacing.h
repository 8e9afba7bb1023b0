/* The reference always works on dense arrays. This lays its data out as the strides say, for the
 * variants. */
#pragma once

#include "device/dataset.h"

/* gs_fold, for the dense data of an argument that may be strided. */
void spacing_fold(const Argument *spaced, void *dense);
/* The gaps of an input hold NaN. A strided output has become an inout, whose elements start wrong
 * and whose gaps must stay as they are. The copies live in the arena. */
Dataset spacing_spread(const Dataset *dense, Arguments spaced, Arena *arena);
