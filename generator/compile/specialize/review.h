/* What a kernel's source allows. The review reads the kernel and all that it might name, in the
 * source, its headers and its macros. Where it cannot show that something is safe, it forbids it.
 */
#pragma once

#include "model/job.h"

typedef struct {
    bool is_pointer; /* and can be given __restrict__ */
    bool points_to_const;
    bool is_copied; /* so that a value can stand in for it */
} ParameterReview;

/* Each reason is a clause, and is NULL where there is no obstacle. */
typedef struct {
    const char *unreadable;      /* why nothing can be applied */
    const char *talks;           /* why its threads may pass data to each other through a buffer */
    const char *runs_early;      /* why its inputs may still be written while it runs */
    const char *needs_own_block; /* why one block may not do the work of several */
    bool has_shared;
    bool has_loops; /* that can be unrolled */
    bool has_local_functions;
    LIST(ParameterReview) parameters;
} Review;

/* The job's memo owns the result. NULL on failure. */
const Review *review_kernel(const Job *job, const Unit *unit, const char *kernel, Error *error);
