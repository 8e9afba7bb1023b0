/* Finds the few valid combinations of a group that is too large to enumerate. */
#pragma once

#include "space/group.h"

/* Adds to the group's rows, within so much work. They are then in no order, and may not be all. */
void sparse_prospect(Group *group, Rules *rules, double work);
