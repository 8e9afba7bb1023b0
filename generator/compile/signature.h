/* The parameters that a plan's kernels really take, against the arguments that it gives them.
 *
 * A unit with `probe` set also holds the name of each parameter's type, as the compiler spells it.
 * It is compiled for this alone, so that what ships is not changed by it. */
#pragma once

#include "compile/variant.h"

/* What follows the source in such a unit. */
const char *signature_probe(const Unit *unit, Arena *arena);

/* A variant's units as probes. It borrows the plan. */
Variant signature_probes(const Variant *variant);

typedef struct {
    size_t bytes;
    const char *type;
} Formal;

typedef LIST(Formal) Formals;

/* The parameters of one of a probe's kernels. After the last kernel come the unit's `types`. */
Formals signature_read(const Buffer *binary, size_t kernel, Arena *arena);

/* The probe must be built. A wrong count, size or type is an error.
 * A probe that did not compile shows nothing. */
bool signature_check(const Variant *probe, const Job *job, Error *error);
