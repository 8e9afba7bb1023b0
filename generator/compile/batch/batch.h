/* Several variants of one source as one unit. Most of a small compilation is a fixed cost, and
 * heavy headers are then read once. Each variant stands in a namespace, with its own macros. */
#pragma once

#include "compile/source/scan.h"

/* Equal for units that may share a batch. */
Digest batch_family(const Unit *unit);
/* Makes the unit that has all the members' kernels, and then all their variables, in order. `texts`
 * are their sources after m4. False if they must be compiled one by one. */
bool batch_combine(Units members, Strings texts, Unit *whole, Arena *arena);
/* One member's part of the names in the whole unit's image. */
Strings batch_names(Units members, size_t member, Strings names, Arena *arena);
/* Whether a failed batch's log points at this member, or at what they all share. */
bool batch_log_blames(const char *log, size_t member);
bool batch_log_blames_all(const char *log);
