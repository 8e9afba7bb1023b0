/* A variant as a lock entry names it. */
#pragma once

#include "tune/vetting.h"

enum { LOCKED_DIGITS = 4 };

Ranked ranked_of_result(const Result *result);
/* Sets all but its figures. The variant must have been compiled alone. */
bool ranked_identify(Ranked *ranked, const Job *job, const Variant *variant,
                     const Candidate *vetted, Place place, Arena *arena, Error *error);
