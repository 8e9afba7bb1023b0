/* Checks a launch on the device: outputs against what is wanted, and all else against checksums. */
#pragma once

#include "device/bench.h"

/* Adds memory that no launch may change. `offence` goes between "it wrote" and its name. */
void check_watch(Bench *bench, size_t argument, gs_address start, size_t bytes,
                 const char *offence);
void check_watch_guards(Bench *bench, size_t argument, const Guarded *guarded);
/* Notes the present contents of the watched regions from number `first` on. */
int check_remember(Bench *bench, size_t first);
/* Fills each output with values that cannot pass. */
int check_poison(const Bench *bench);
/* Sets the result's status if the launch did wrong. `plan` names the arguments. */
int check_launch(const Bench *bench, const Plan *plan, bool compare, Result *result, Arena *arena);
