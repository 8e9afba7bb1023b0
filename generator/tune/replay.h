/* Runs a search on recorded results, with a clock made of their recorded costs. */
#pragma once

#include "formats/recording.h"
#include "search/search.h"

/* `jobs` compile workers feed one device. With 1, each result is known before the next proposal. */
bool replay_search(Search *search, const Recording *recording, size_t jobs, Error *error);
