/* A reference that is written in Python. */
#pragma once

#include "device/dataset.h"

/* Runs it in a child process, which maps the dataset's file. */
bool python_call(const Dataset *dataset, const Job *job, const Problem *problem, Error *error);
