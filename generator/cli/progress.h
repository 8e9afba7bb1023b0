/* Progress on standard error: one line on a terminal, and plain lines in a pipe. */
#pragma once

#include "tune/size_tuner.h"

void progress_show(const SizeTuner *size_tuner);
void progress_end(void);
