#pragma once

#include "tune/domain/timings.h"

/* Finds how much of each size one block covers, by asking the script for the grid at many. */
Tiling tiling_of(const Tuner *tuner, const Config *config, Arena *arena);
