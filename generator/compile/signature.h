/* The parameters that a plan's kernels really take, against the arguments that it gives them.
 *
 * A unit with `probe` set also holds the name of each parameter's type, as the compiler spells it.
 * It is compiled for this alone, so that what ships is not changed by it. */
#pragma once

#include "compile/variant.h"

/* What follows the source in such a unit. */
const char *signature_probe(const Unit *unit, Arena *arena);

/* Asks for the probes of a planned variant. `probe` borrows its plan. */
bool signature_request(Variant *probe, const Variant *variant, Pool *pool, Target target,
                       Error *error);
/* The probe must be built. A wrong count, size or type is an error.
 * A probe that did not compile shows nothing. */
bool signature_check(const Variant *probe, const Job *job, Error *error);
