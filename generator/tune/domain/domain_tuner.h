/* The tuning of a whole domain: searches at a few sizes, the best of those measured at many, and a
 * portfolio and a rule that are fitted to that, checked, and scored on sizes of their own. */
#pragma once

#include "tune/selection.h"
#include "tune/size_tuner.h"

/* `whole` has its tuner and its options. It gets the totals of all searches, and in its run the map
 * of the domain, for the report. Finding nothing valid is an ERROR_CHECK. */
bool domain_select(SizeTuner *whole, Selection *selection, Error *error);
