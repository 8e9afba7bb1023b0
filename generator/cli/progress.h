/* Progress on standard error: one line on a terminal, and plain lines in a pipe. */
#pragma once

#include "tune/tuning.h"

void progress_show(const Tuning *tuning);
void progress_end(void);
