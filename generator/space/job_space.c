#include "space/job_space.h"

typedef struct {
    const Job *job;
    Place place;
} Where;

static bool evaluate(void *context, size_t number, const Config *config, bool *holds,
                     uint64_t *read, Error *error) {
    const Where *where = context;
    return where->job->constraint(where->job, number, config, where->place, holds, read, error);
}

/* The two rules that every job has are dropped, the last first, where they would leave nothing. In
 * a domain, such a size is simply not served. */
Space *job_space(const Job *job, Place place, Effort effort, Arena *arena, Error *error) {
    Where *where = arena_copy(arena, &(Where){job, place}, sizeof *where);
    Strings places = {0};
    strings_extend(&places, arena, job->constraints);
    strings_extend(&places, arena,
                   (Strings){STRINGS(job->path, job->path).items, job->accepts ? 2 : 1});
    for (;; places.count--) {
        Space *space =
            space_new(&job->parameters, (Constraints){evaluate, where, places}, effort, error);
        if (space || error->kind != ERROR_CHECK || places.count == job->constraints.count ||
            (job->domain.count && place.size.count))
            return space;
    }
}

Config job_first_config(const Job *job, Space *space) {
    Config config = {0};
    if (job->baseline &&
        (job->reference == REFERENCE_BASELINE || space_contains(space, job->baseline)))
        return *job->baseline;
    if (space_is_listed(space))
        return space_at(space, 0);
    space_sample(space, &(Random){0}, &config);
    return config;
}
