#include "tune/specializer.h"

#include "compile/specialize/plan.h"
#include "search/descent.h"
#include "tune/finals/finals.h"

#include <math.h>

#define OVER_PLAIN 0.02 /* the least gain that is worth another variant in the artefact */
#define OVER_WIDE 0.01
#define BUDGET_SHARE 0.25 /* of a budget in seconds, after which no further step begins */
#define LEAST_PATIENCE_S 8.0
/* Unrolling can make a compilation a hundred times longer, and such a variant is not waited for. */
#define COMPILE_FACTOR 4.0
#define LEAST_COMPILE_S 3.0
enum { MOST_STEPS = 4, EXACT_FINALISTS = 3, WIDE_FINALISTS = 2 };

typedef struct {
    SizeTuner *size_tuner;
    Aim aim;
    CandidateSet *set;
    Descent descent;
    double deadline;
    double compile_limit; /* in seconds */
    Candidates finalists;
} Specializer;

/* A variant that is far behind the best gets few samples. */
static bool measure(void *context, Configs batch, const Config *best, double *scores,
                    Error *error) {
    SCOPED_ARENA(arena);
    Specializer *self = context;
    SizeTuner *size_tuner = self->size_tuner;
    Task *tasks = arena_new(&arena, batch.count, sizeof *tasks);
    double to_beat = best ? descent_score(&self->descent, best) : INFINITY;
    if (isfinite(to_beat) && size_tuner->tuner->job->objective == OBJECTIVE_TIME)
        for (size_t i = 0; i < batch.count; i++)
            tasks[i].sampling = (Sampling){to_beat, to_beat};
    Pool *pool = size_tuner->tuner->pool;
    double usual_limit = pool->timeout;
    pool->timeout = fmin(usual_limit, self->compile_limit);
    bool measured = oracle_run_configs(&size_tuner->oracle, batch, tasks, error);
    pool->timeout = usual_limit;
    for (size_t i = 0; i < batch.count; i++)
        scores[i] = tasks[i].result.status == STATUS_OK ? tasks[i].result.score : INFINITY;
    if (measured && size_tuner->oracle.ready)
        gate_prepare(size_tuner->options.gate, &size_tuner->oracle);
    size_tuner->options.observe(size_tuner);
    return measured;
}

static bool enrol(Specializer *self, const Config *config, Error *error) {
    if (candidates_find(self->finalists, config))
        return true;
    const SizeTuner *size_tuner = self->size_tuner;
    const Trial *plain = search_find(&size_tuner->search, self->aim.plain.items);
    Candidate *candidate = candidate_new(self->set, config, size_tuner->place.size,
                                         plain ? plain->result.time_ms : 0, error);
    *LIST_ADD(&self->set->arena, &self->finalists) = candidate;
    return candidate != NULL;
}

/* Descends among the present forms, and enrols the best few. */
static bool descend(Specializer *self, const Config *seed, size_t steps, size_t finalists,
                    Error *error) {
    bool gains = false;
    if (!descent_begin(&self->descent, seed, &gains, error))
        return false;
    for (size_t step = 0; gains && step < steps && process_clock() < self->deadline; step++)
        if (!descent_step(&self->descent, &gains, error))
            return false;
    Configs best = descent_best(&self->descent, finalists);
    EACH(config, best)
        if (!enrol(self, config, error))
            return false;
    return true;
}

/* The wide one starts from what the exact one found, and needs no search if that found nothing. */
static bool search(Specializer *self, Error *error) {
    Aim aim = self->aim;
    Descent *descent = &self->descent;
    SpecialForms all = descent->forms;
    size_t steps = aim.is_brief ? 0 : MOST_STEPS;
    Configs seeds = aim.known;
    if (aim.exact) {
        descent->forms.of[SPECIAL_SIZES] &= 1U << SIZES_EXACT;
        if (!descend(self, seeds.items, steps, EXACT_FINALISTS, error))
            return false;
        seeds = descent_best(descent, 1);
        steps = LESSER(steps, 1);
    }
    descent->forms.of[SPECIAL_SIZES] = all.of[SPECIAL_SIZES] & ~(1U << SIZES_EXACT);
    bool searched = !aim.wide || (aim.exact && !seeds.count) ||
                    descend(self, seeds.items, steps, WIDE_FINALISTS, error);
    descent->forms = all;
    return searched;
}

static double merit_of(const Candidate *candidate, Objective objective) {
    const Ranked *ranked = &candidate->ranked;
    return objective == OBJECTIVE_TIME     ? ranked->time_ms
           : objective == OBJECTIVE_ENERGY ? ranked->energy_mj
                                           : ranked->score;
}

/* The first of the finalists, of one sort, that beats another by a margin. */
static Candidate *best_beating(const Specializer *self, bool is_exact, const Candidate *other,
                               double margin) {
    Objective objective = self->set->tuner->job->objective;
    double bar = merit_of(other, objective) - margin * fabs(merit_of(other, objective));
    EACH(finalist, self->finalists)
        if (candidate_stands(*finalist) && specialization_is_any((*finalist)->config.special) &&
            candidate_is_exact(*finalist) == is_exact && merit_of(*finalist, objective) < bar)
            return *finalist;
    return NULL;
}

static bool describe(Specializer *self, Candidate *candidate, const Candidate *plain,
                     Error *error) {
    Arena *arena = &self->set->arena;
    double gains[SPECIAL_KINDS] = {0};
    if (!candidate)
        return true;
    if (!self->aim.is_brief && !descent_gains(&self->descent, &candidate->config, gains, error))
        return false;
    candidate->ranked.plain_ms = plain->ranked.time_ms;
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        if (gains[kind] > 0)
            *LIST_ADD(arena, &candidate->ranked.gains) =
                (Gain){special_kinds.items[kind], round_to_digits(gains[kind], 3)};
    return true;
}

/* The plain one is timed again beside the others, since the device's speed may have changed. */
static bool hold_finals(Specializer *self, Specialized *found, Error *error) {
    Aim aim = self->aim;
    EACH(known, aim.known)
        if (specialization_is_within(known->special, self->descent.forms) &&
            !enrol(self, known, error))
            return false;
    if (!enrol(self, aim.plain.items, error) ||
        !rounds_run(self->size_tuner, self->finalists,
                    aim.known.count ? aim.known.items : aim.plain.items, NULL, error))
        return false;
    const Candidate *plain = candidates_find(self->finalists, aim.plain.items);
    if (!candidate_stands(plain))
        return true;
    found->wide = best_beating(self, false, plain, OVER_PLAIN);
    found->exact = found->wide ? best_beating(self, true, found->wide, OVER_WIDE)
                               : best_beating(self, true, plain, OVER_PLAIN);
    return describe(self, found->exact, plain, error) && describe(self, found->wide, plain, error);
}

static bool set_compile_limit(Specializer *self, Error *error) {
    SCOPED(variant_free) Variant plain = {0};
    Oracle *oracle = &self->size_tuner->oracle;
    if (!oracle_wait(oracle, error) ||
        !oracle_plan(oracle, self->aim.plain.items, &plain, NULL, error) ||
        !variant_build(&plain, oracle->tuner->pool, error))
        return false;
    self->compile_limit = LEAST_COMPILE_S;
    EACH(build, plain.builds)
        self->compile_limit += COMPILE_FACTOR * 1e-3 * (*build)->binary.compile_ms;
    return true;
}

bool specializer_find(SizeTuner *size_tuner, Aim aim, CandidateSet *set, Specialized *found,
                      Pairs *left_out, Error *error) {
    SCOPED_ARENA(arena);
    double budget = size_tuner->options.budget.seconds;
    Specializer self = {size_tuner,
                        aim,
                        set,
                        {aim.plain, .measure = measure, .context = &self, .arena = &arena},
                        process_clock() +
                            (budget > 0 ? BUDGET_SHARE * budget
                                        : fmax(LEAST_PATIENCE_S, size_tuner->search.elapsed))};
    *found = (Specialized){0};
    if (!specialize_options(set->tuner->job, aim.plain.items, size_tuner->place,
                            &self.descent.forms, left_out, &set->arena, error))
        return false;
    return !special_forms_are_any(self.descent.forms) ||
           (set_compile_limit(&self, error) && search(&self, error) &&
            (!self.finalists.count || hold_finals(&self, found, error)));
}

/* A twin that has been through the gate at the same home is not put through it again. */
static Candidate *twin_of(const Candidate *specialized, CandidateSet *set, Error *error) {
    Config plain = config_plain(specialized->config);
    bool is_domain = set->tuner->job->domain.count > 0;
    EACH(other, set->all)
        if (config_equal(&(*other)->config, &plain) && (*other)->has_passed &&
            (is_domain || size_equal((*other)->home, specialized->home)))
            return *other;
    return candidate_new(set, &plain, specialized->home, specialized->ranked.time_ms, error);
}

bool specializer_check(Gate *gate, Candidates specialized, CandidateSet *set, Error *error) {
    Candidates all = {0};
    EACH(candidate, specialized) {
        Config plain = config_plain((*candidate)->config);
        if (!candidates_find(all, &plain) &&
            !(*LIST_ADD(&set->arena, &all) = twin_of(*candidate, set, error)))
            return false;
        *LIST_ADD(&set->arena, &all) = *candidate;
    }
    if (!gate_run(gate, all, &set->arena, error))
        return false;
    EACH(candidate, specialized) {
        const Candidate *twin =
            candidates_find(all, (Config[]){config_plain((*candidate)->config)});
        bool is_wide = !candidate_is_exact(*candidate);
        if (!candidate_stands(twin) || (is_wide && (*candidate)->is_pinned && !twin->is_pinned))
            (*candidate)->failure.status = STATUS_WRONG;
    }
    return true;
}

void specializer_prefer(Candidate **chain, Candidate *specialized) {
    if (!specialized || !candidate_stands(specialized))
        return;
    specialized->general = *chain;
    *chain = specialized;
}
