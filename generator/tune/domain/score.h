#pragma once

#include "tune/domain/timings.h"

/* Fills in the dispatch's rule and scores, and the run's record of each measured size. */
void domain_score(const Timings *timings, const Portfolio *portfolio, Dispatch *dispatch, Run *run,
                  Arena *arena);
