/* What a finalist must pass before it may ship: other inputs, and the check sizes. */
#include "tune/finalists.h"

typedef LIST(Finalist *) Entrants;

/* Those that are checked at one size. */
typedef struct {
    Size size;
    Entrants entrants;
} Heat;

typedef LIST(Heat) Heats;

/* A launch that the device cannot make is one that the artefact refuses too. */
static bool check(Finalists *finalists, Exam *exam, InputSet inputs, Entrants entrants,
                  const char *where, Error *error) {
    SCOPED_ARENA(arena);
    Task *tasks = arena_new(&arena, entrants.count, sizeof *tasks);
    Variant *variants = arena_new(&arena, entrants.count, sizeof *variants);
    bool checked = true;
    for (size_t i = 0; checked && i < entrants.count; i++) {
        tasks[i] = (Task){&variants[i], {.check_only = true}};
        checked = variant_plan(&variants[i], exam->rig->job, &entrants.items[i]->variant.config,
                               exam->place, error);
    }
    checked = checked && exam_run(exam, inputs, tasks, entrants.count, error);
    for (size_t i = 0; i < entrants.count; i++) {
        Status status = tasks[i].result.status;
        if (checked && status != STATUS_OK && status != STATUS_LAUNCH_ERROR &&
            !entrants.items[i]->rejected)
            finalists_reject(finalists, entrants.items[i], &tasks[i].result, where);
        variant_free(&variants[i]);
    }
    return checked || fail_within(error, "%s: ", where);
}

static bool run_heat(Finalists *finalists, const Heat *heat, Error *error) {
    Rig *rig = finalists->study->rig;
    SCOPED(exam_close) Exam exam = {0};
    const char *where = arena_format(&finalists->arena, "at the check size %s",
                                     job_size_text(rig->job, &finalists->arena, heat->size));
    if (!exam_open(&exam, rig, job_anchor(rig->job, &heat->entrants.items[0]->variant.config),
                   heat->size, error))
        return fail_within(error, "%s: ", where);
    exam.problem.dataset = DATASET_OTHER_SIZE;
    return check(finalists, &exam, INPUTS_USUAL, heat->entrants, where, error);
}

static Heat *heat_at(Heats *heats, Size size, Arena *arena) {
    EACH(heat, *heats)
        if (size_equal(heat->size, size))
            return heat;
    Heat *heat = LIST_ADD(arena, heats);
    heat->size = size;
    return heat;
}

bool finalists_vet(Finalists *finalists, Error *error) {
    SCOPED_ARENA(arena);
    Study *study = finalists->study;
    const Job *job = study->rig->job;
    Entrants all = {0};
    Heats heats = {0};
    for (Finalist *finalist = finalists->items; finalist < finalists->items + finalists->count;
         finalist++) {
        Sizes sizes = {0};
        if (finalist->rejected)
            continue;
        if (!job->ask->check_sizes(job, &finalist->variant.config, study->place, &sizes, &arena,
                                   error))
            return false;
        *LIST_ADD(&arena, &all) = finalist;
        EACH(size, sizes)
            *LIST_ADD(&arena, &heat_at(&heats, *size, &arena)->entrants) = finalist;
    }
    if (all.count && study->exam.other.key.hex[0] &&
        !check(finalists, &study->exam, INPUTS_OTHER, all, "on a second set of inputs", error))
        return false;
    EACH(heat, heats)
        if (!run_heat(finalists, heat, error))
            return false;
    return true;
}
