/* Changes to a buffer of inputs that has just been filled. */
#pragma once

#include "device/protocol.h"

/* Whether it would change this argument, which takes a random fill and perhaps a 0 in its range. */
bool pattern_applies(Pattern pattern, const Argument *argument);
/* The values stay within the fill's range. */
void pattern_apply(Pattern pattern, const Argument *argument, void *data);
/* Moves each real upward by up to twice `share` of itself. Ties that the pattern made stay ties. */
void pattern_nudge(Pattern pattern, double share, const Argument *argument, void *data);
