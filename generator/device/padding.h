/* The reference always works on dense arrays. This lays its data out with gaps, for the variants.
 */
#pragma once

#include "device/dataset.h"

/* The gaps of an input hold NaN. A padded output has become an inout, whose elements start wrong
 * and whose gaps must stay as they are. The copies live in the arena. */
Dataset padding_spread(const Dataset *dense, Arguments padded, Arena *arena);
