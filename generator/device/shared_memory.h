/* Poisons shared memory, so that a kernel which reads what it never wrote gives a wrong answer. */
#pragma once

#include "device/bench.h"

/* The bench's driver, but each launch first fills shared memory with the problem's poison. */
const gs_driver *shared_memory_poisoner(const Bench *bench);
/* The same, once. */
int shared_memory_poison(const Bench *bench, void *stream);
