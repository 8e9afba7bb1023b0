/* A job's space at one place. */
#pragma once

#include "model/questions.h"
#include "space/space.h"

/* As space_new. The arena must outlive the space. */
Space *job_space(const Job *job, Place place, Effort effort, Arena *arena, Error *error);
/* The baseline, or else the first that is valid. The reference gets its arguments. */
Config job_first_config(const Job *job, Space *space);
