/* Progress on standard error: one line on a terminal, and plain lines in a pipe. */
#pragma once

#include "tune/study.h"

void progress_show(const Study *study);
void progress_end(void);
