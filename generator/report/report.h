/* The HTML report: one file that holds its data, and draws it as SVG. */
#pragma once

#include "model/job.h"

/* Each run is as the store keeps it, with its `results` and the job's `work` at its size. */
bool report_write(const Job *job, const json_t *runs, const char *path, Error *error);
