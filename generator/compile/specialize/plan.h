/* Specializes a plan: decides what each kernel may take for granted, and launches it to match. */
#pragma once

#include "model/questions.h"

/* As job_plan, with the configuration's specialization applied wherever that is safe. A recorded
 * plan then accepts only the calls at which all that its kernels take for granted is true. */
bool specialize_plan(const Job *job, const Config *config, Place place, PlanMode mode, Plan *plan,
                     Arena *arena, Error *error);

/* Gives the forms that the job allows, and that would change some kernel of this configuration.
 * For each kind that something stands in the way of, `left_out` gets the reason. */
bool specialize_options(const Job *job, const Config *config, Place place, SpecialForms *forms,
                        Pairs *left_out, Arena *arena, Error *error);

/* Whether a variant would serve another size than its home, given its plans at both. */
bool specialize_covers(const Plan *home, const Plan *other, const Gpu *gpu);
