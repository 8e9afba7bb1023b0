/* Variants of last resort, so that the sizes that an artefact serves do not depend on who won. */
#pragma once

#include "tune/finalists.h"

/* Adds to the entry variants that pass the gate and serve sizes which its winner does not. */
bool reserves_add(Finalists *finalists, const Config *winner, LockEntry *entry, Error *error);
