#include "tune/vetting.h"

typedef LIST(Candidate *) Entrants;

/* Those that are checked at one size. */
typedef struct {
    Size size;
    bool is_edge;
    Entrants entrants;
} Heat;

typedef struct {
    Exam *exam;
    Rig *rig;
    LIST(Heat) heats;
    Arena *arena;
} Vetting;

static Extent *extent_of(Size *size, const char *name, int64_t otherwise, Arena *arena) {
    EACH(extent, *size)
        if (text_equal(extent->name, name))
            return extent;
    Extent *extent = LIST_ADD(arena, size);
    *extent = (Extent){arena_text(arena, name), otherwise};
    return extent;
}

static void note_pass(Candidate *candidate, Size size, Arena *arena) {
    EACH(extent, size) {
        Extent *most = extent_of(&candidate->checked, extent->name, 0, arena);
        most->value = GREATER(most->value, extent->value);
    }
}

/* It keeps what it has passed of each size that is larger here; if none is, its tuned size. */
static bool narrow(const Vetting *self, Candidate *candidate, Size size, const Result *result) {
    const Job *job = self->rig->job;
    bool is_beyond = false;
    bool narrowed = false;
    EACH(extent, size)
        is_beyond |= extent->value > size_get(candidate->checked, extent->name);
    EACH(extent, size) {
        int64_t most =
            size_get(is_beyond ? candidate->checked : self->exam->place.size, extent->name);
        if (extent->value > most && (narrowed = true))
            extent_of(&candidate->limit, extent->name, 0, self->arena)->value =
                extent_of(&candidate->checked, extent->name, 0, self->arena)->value = most;
    }
    if (narrowed)
        error_warn("%s fails at %s (%s), so it will serve only up to %s; if that is its limit, say "
                   "so in `accepts`. %s",
                   config_text(self->arena, &job->parameters, &candidate->config),
                   job_size_text(job, self->arena, size), status_name(result->status),
                   map_text(self->arena, TYPED(as_size, &candidate->limit)),
                   text_split(self->arena, result->message, "\n").items[0]);
    return narrowed;
}

/* A launch that the device cannot make is one that the artefact refuses too. */
static void note_result(const Vetting *self, const Heat *heat, Candidate *candidate,
                        const Result *result, const char *where) {
    if (result->status == STATUS_OK)
        note_pass(candidate, heat->size, self->arena);
    if (result->status == STATUS_OK || result->status == STATUS_LAUNCH_ERROR ||
        (heat->is_edge && !self->rig->job->domain.count &&
         narrow(self, candidate, heat->size, result)))
        return;
    candidate->failure = *result;
    candidate->where = where;
    schema_own(&as_result, &candidate->failure, self->arena);
}

static bool is_excused(const Candidate *candidate, Size size) {
    return candidate->failure.status != STATUS_OK || !size_is_within(size, candidate->limit);
}

/* Many tuned sizes share their finalists and their check sizes, so the rig remembers each check. */
static bool check(const Vetting *self, Exam *exam, InputSet inputs, const Heat *heat,
                  const char *where, Error *error) {
    SCOPED_ARENA(arena);
    Rig *rig = self->rig;
    Task *tasks = arena_new(&arena, heat->entrants.count, sizeof *tasks);
    Variant *variants = arena_new(&arena, heat->entrants.count, sizeof *variants);
    Digest *keys = arena_new(&arena, heat->entrants.count, sizeof *keys);
    size_t count = 0;
    bool checked = true;
    for (size_t i = 0; checked && i < heat->entrants.count; i++) {
        keys[i] = DIGEST(exam->conditions.hex, config_digest(&heat->entrants.items[i]->config).hex,
                         where);
        if (is_excused(heat->entrants.items[i], heat->size) ||
            digest_map_get(&rig->checks, keys[i]))
            continue;
        tasks[count++] = (Task){&variants[i], {.check_only = true}};
        checked = variant_plan(&variants[i], rig->job, &heat->entrants.items[i]->config,
                               exam->place, error);
    }
    checked = checked && exam_run(exam, inputs, tasks, count, error);
    for (size_t i = 0; checked && i < count; i++) {
        Result *kept = arena_copy(&rig->arena, &tasks[i].result, sizeof *kept);
        schema_own(&as_result, kept, &rig->arena);
        digest_map_set(&rig->checks, keys[tasks[i].variant - variants], kept);
    }
    for (size_t i = 0; i < heat->entrants.count; i++) {
        if (checked && !is_excused(heat->entrants.items[i], heat->size))
            note_result(self, heat, heat->entrants.items[i], digest_map_get(&rig->checks, keys[i]),
                        where);
        variant_free(&variants[i]);
    }
    return checked || fail_within(error, "%s: ", where);
}

/* The script never promised that its reference works at an edge, so there it may fail. */
static bool run_heat(const Vetting *self, const Heat *heat, Error *error) {
    Rig *rig = self->rig;
    SCOPED(exam_close) Exam exam = {0};
    const char *where = arena_format(self->arena, "at the check size %s",
                                     job_size_text(rig->job, self->arena, heat->size));
    bool opened = exam_open(&exam, rig, job_anchor(rig->job, &heat->entrants.items[0]->config),
                            heat->size, error) ||
                  fail_within(error, "%s: ", where);
    exam.problem.dataset = DATASET_OTHER_SIZE;
    if (opened && check(self, &exam, INPUTS_USUAL, heat, where, error))
        return true;
    if (!heat->is_edge || error->kind > ERROR_INPUT)
        return false;
    error_warn("nothing is checked %s", error->message);
    return rig_revive(rig, error);
}

static void enter(Vetting *self, Candidate *candidate, Sizes sizes, bool is_edge) {
    EACH(size, sizes) {
        Heat *heat = NULL;
        EACH(known, self->heats)
            heat = size_equal(known->size, *size) ? known : heat;
        if (!heat)
            *(heat = LIST_ADD(self->arena, &self->heats)) = (Heat){*size, is_edge};
        *LIST_ADD(self->arena, &heat->entrants) = candidate;
    }
}

Yardstick vetting_yardstick(const Exam *exam, double ms) {
    enum { LAUNCHES_OF_A_CHECK = 3 };
    return (Yardstick){exam->place.size,
                       exam->rig->devices[0].reference_ms + LAUNCHES_OF_A_CHECK * ms};
}

bool vetting_run(Exam *exam, Candidates candidates, Yardstick yardstick, Arena *arena,
                 Error *error) {
    Rig *rig = exam->rig;
    const Job *job = rig->job;
    Vetting self = {exam, rig, .arena = arena};
    Heat all = {exam->place.size};
    EACH(candidate, candidates) {
        Sizes small = {0};
        if (!job->ask->check_sizes(job, &candidate->config, exam->place, &small, arena, error))
            return false;
        Sizes here = {.count = !job->domain.count}; /* a domain's member may not serve this size */
        if (job->domain.count &&
            !job->ask->served(job, &candidate->config, exam->place, (Sizes){&exam->place.size, 1},
                              &here, arena, error))
            return false;
        enter(&self, candidate, small, false);
        if (here.count) {
            note_pass(candidate, exam->place.size, arena);
            *LIST_ADD(arena, &all.entrants) = candidate;
        }
    }
    EACH(candidate, candidates) {
        Sizes large = {0};
        if (job->accepts && !edges_find(rig, &candidate->config, yardstick, &large, arena, error))
            return false;
        enter(&self, candidate, large, true);
    }
    if (!exam_wait(exam, error) ||
        (exam->other.key.hex[0] &&
         !check(&self, exam, INPUTS_OTHER, &all, "on a second set of inputs", error)))
        return false;
    EACH(heat, self.heats)
        if (!run_heat(&self, heat, error))
            return false;
    return true;
}
