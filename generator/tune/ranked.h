/* A variant as a lock entry names it. */
#pragma once

#include "tune/gate.h"

enum { LOCKED_DIGITS = 4 };

Ranked ranked_of_result(const Result *result);
/* Sets all but its figures, from a candidate that has passed the gate. The entry gains the files
 * that only the compiler saw. */
bool ranked_identify(Ranked *ranked, const Job *job, const Candidate *passed, LockEntry *entry,
                     Arena *arena, Error *error);
