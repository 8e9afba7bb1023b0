/* The HTML report: one file that holds its data, and draws it as SVG. */
#pragma once

#include "store/store.h"

bool report_write(const Job *job, Store *store, Runs runs, const char *path, Error *error);
