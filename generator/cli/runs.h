/* The stored runs that a command is about. */
#pragma once

#include "cli/invocation.h"

/* This job's, latest first, and the store to read their results from. Of a domain, its map comes
 * first, and then the sizes that were searched. */
bool runs_of_job(Invocation *invocation, Store **store, Runs *runs, Error *error);
/* The one that --size and --gpu choose, or NULL. Where there are several, it says what it is
 * `doing`. */
const Run *runs_chosen(Invocation *invocation, const char *doing, Store **store, Error *error);
