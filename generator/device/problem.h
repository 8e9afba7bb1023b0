/* Puts a problem on the device: a size's inputs, and the outputs that a variant must produce.
 *
 * A problem is a JSON object: `key`, `plan` for its arguments, `helpers`, `timeout`, optionally
 * `init`, and one of `call` (a binary of C), `variant` (a kernel) and `files` (a fill for each). */
#pragma once

#include "device/bench.h"

/* Replaces the bench's problem. `file` is the memory file for its dataset. */
bool problem_load(Bench *bench, json_t *problem, int file, double *reference_ms, Error *error);
