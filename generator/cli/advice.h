/* What the failures of a search have in common, and what would mend them. */
#pragma once

#include "tune/size_tuner.h"

/* Sentences, in the arena. There are none if the failures show no pattern. */
Strings advice_on_failures(const SizeTuner *size_tuner, Arena *arena);
/* Says that nothing passed, and gives the commonest cause. Always false. */
bool advice_no_winner(const SizeTuner *size_tuner, Error *error);
