/* What a run found: as the object that --json prints, and from that as a table. */
#pragma once

#include "tune/tuning.h"

/* One item of `results`. */
json_t *summary_of_search(const Search *search, const json_t *size);
json_t *summary_of_tuning(const Tuning *tuning, bool with_trials);
json_t *summary_of_entry(const json_t *entry);

/* `device` is a device's description; it may be NULL. */
bool summary_print(const Job *job, const json_t *result, const char *gpu, const json_t *device,
                   Error *error);
/* Says that nothing passed, and gives the commonest cause. Always false. */
bool summary_fail(const Tuning *tuning, Error *error);
json_t *summary_profile(const Tuner *tuner, double total, double emitting);
void summary_print_profile(const json_t *profile);
