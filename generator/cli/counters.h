/* Reads hardware counters: a variant is emitted by itself, and run under Nsight Compute. */
#pragma once

#include "cli/invocation.h"

/* Adds this configuration's to the run. It fails if the run's GPU is not the one that is here. */
bool counters_read(Invocation *invocation, Run *run, Settings config, Error *error);
