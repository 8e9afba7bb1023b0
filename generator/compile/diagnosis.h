/* What one variant's compile error says about the others. Both functions wait for the pool. */
#pragma once

#include "compile/variant.h"

/* Sets `shared` if variants from all over the space fail with the same error, of a kind that no
 * value of a parameter is likely to mend. */
bool diagnosis_is_shared(const Job *job, const Variant *failed, Place place, Pool *pool,
                         bool *shared, Error *error);
/* A sentence to follow the log, if nvcc can compile what NVRTC could not; else "". */
const char *diagnosis_advice(const Variant *failed, Pool *pool);
