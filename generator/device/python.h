/* A reference or an `init` that is written in Python. */
#pragma once

#include "device/dataset.h"

/* Runs it in a child process, which maps the dataset's file. The child waits for further calls,
 * since its imports may take seconds. */
bool python_call(const Dataset *dataset, const Job *job, const Problem *problem, Error *error);
/* The same for the function that fills the inputs. */
bool python_init(const Dataset *dataset, const Job *job, const Problem *problem, Error *error);
void python_stop(void);

/* In the coordinator, before it starts a job's workers. */
void python_follow_files(void);
/* The user's files that their calls have imported or read since, from the script's folder. */
Strings python_files(Arena *arena);
