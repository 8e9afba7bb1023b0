#include "tune/priors.h"

#include "base/file.h"
#include "formats/formats.h"

#include <stdlib.h>

enum { MOST_RUNS = 3 };

/* Among equals, the later run stays first. */
static int by_distance(const void *left, const void *right, void *size) {
    const Run *a = *(const Run *const *)left;
    const Run *b = *(const Run *const *)right;
    double gap = size_distance(*(Size *)size, a->size) - size_distance(*(Size *)size, b->size);
    return gap ? (gap > 0) - (gap < 0) : (a > b) - (a < b);
}

static bool add(Priors *priors, const char *name, Findings findings, Subject subject,
                Arena *arena) {
    EACH(finding, findings)
        finding->result.score =
            subject.objective == OBJECTIVE_ENERGY && finding->result.energy_mj > 0
                ? finding->result.energy_mj
                : finding->result.time_ms;
    return priors_add(priors, name, findings, subject.parameters, arena);
}

bool priors_from_runs(Priors *priors, Store *store, Runs runs, Subject subject, Arena *arena,
                      Error *error) {
    SCOPED_ARENA(scratch);
    const Run **nearest = arena_new(&scratch, runs.count, sizeof(const Run *));
    EACH(run, runs)
        nearest[POSITION(run, runs)] = run;
    qsort_r(nearest, runs.count, sizeof(const Run *), by_distance, &subject.size);
    for (size_t i = 0, taken = 0; i < runs.count && taken < MOST_RUNS; i++) {
        Findings findings = {0};
        if (!store_findings(store, nearest[i], &findings, &scratch, error))
            return false;
        taken += add(priors,
                     arena_format(&scratch, "%s on %s",
                                  map_text(&scratch, TYPED(as_size, &nearest[i]->size)),
                                  nearest[i]->gpu),
                     findings, subject, arena);
    }
    return true;
}

/* A store that lacks this job may hold it under an earlier name. */
static bool read_store(Priors *priors, const char *path, Subject subject, Arena *arena,
                       Error *error) {
    SCOPED_ARENA(scratch);
    Runs runs = {0};
    Store *store = store_open(path, error);
    bool read = store && store_runs(store, subject.job, &runs, &scratch, error) &&
                (runs.count || store_runs(store, NULL, &runs, &scratch, error)) &&
                priors_from_runs(priors, store, runs, subject, arena, error);
    store_close(store);
    return read;
}

static bool read_recording(Priors *priors, const char *path, Subject subject, Arena *arena,
                           Error *error) {
    SCOPED_ARENA(scratch);
    SCOPED(recording_free) Recording recording = {0};
    if (!formats_read(&recording, path, error))
        return false;
    add(priors, path, recording_findings(&recording, &scratch), subject, arena);
    return true;
}

bool priors_from_files(Priors *priors, Strings paths, Subject subject, Arena *arena, Error *error) {
    if (paths.count > MAX_PRIORS)
        return fail(error, ERROR_INPUT, "--prior takes at most %d files; keep the most alike",
                    MAX_PRIORS);
    EACH(path, paths) {
        size_t before = priors->count;
        if (!(text_ends_with(*path, ".db") && file_exists(*path) ? read_store : read_recording)(
                priors, *path, subject, arena, error))
            return fail_within(error, "--prior: ");
        if (priors->count == before && before < MAX_PRIORS)
            error_warn("the prior %s is left out: it has too few results, or no parameter that "
                       "varies both there and here",
                       *path);
    }
    return true;
}
