#include "model/questions.h"

#define ARGUMENTS(...) ((const Typed[]){__VA_ARGS__, {0}})

static const Schema as_size_series = RECORD(SizeSeries,
    FIELD(SizeSeries, sizes, &as_sizes),
    FIELD(SizeSeries, is_bounded, &as_flag));

static const Schema as_larger_sizes =
    RECORD(LargerSizes,
    FIELD(LargerSizes, all, LIST_OF(&as_size_series)),
    FIELD(LargerSizes, largest, &as_size));

static bool ask_at(const Job *job, const char *method, const Config *config, Place place,
                   Typed more, Typed answer, Arena *arena, Error *error) {
    SCOPED_ARENA(scratch);
    Settings settings = config_settings(&scratch, &job->parameters, config);
    return job->ask(job, method,
                    ARGUMENTS(TYPED(as_settings, &settings), TYPED(as_size, &place.size),
                              TYPED(as_gpu, place.gpu), more),
                    answer, arena, error);
}

static void place_units(Units units, Place place) {
    EACH(unit, units)
        *unit = unit_at(*unit, place);
}

bool job_plan(const Job *job, const Config *config, Place place, PlanMode mode, Plan *plan,
              Arena *arena, Error *error) {
    if (!ask_at(job, mode == PLAN_PLAIN ? "plan" : "record", config, place,
                mode == PLAN_PLAIN ? TYPED(as_spacing, &place.spacing)
                                   : TYPED(as_flag, &(bool){mode == PLAN_PROVEN}),
                TYPED(as_plan, plan), arena, error))
        return false;
    if (mode == PLAN_PLAIN)
        place_units(plan->units, place);
    return true;
}

bool job_shapes(const Job *job, const Config *config, Place place, Shapes *shapes, Arena *arena,
                Error *error) {
    return ask_at(job, "shapes", config, place, (Typed){0},
                  (Typed){LIST_OF(LIST_OF(&as_expression)), shapes}, arena, error);
}

bool job_reference(const Job *job, const Config *config, Place place, Reference *reference,
                   Arena *arena, Error *error) {
    return ask_at(job, "reference", config, place, (Typed){0}, TYPED(as_reference, reference),
                  arena, error);
}

bool job_sizes(const Job *job, SizeKind kind, const Config *config, Place place, Sizes *sizes,
               Arena *arena, Error *error) {
    static const char *const methods[] = {[SIZES_TO_CHECK] = "check_sizes",
                                          [SIZES_AWKWARD] = "awkward_sizes",
                                          [SIZES_RAGGED] = "ragged_sizes",
                                          [SIZES_OF_MANY_KINDS] = "probes"};
    return ask_at(job, methods[kind], config, place, (Typed){0}, TYPED(as_sizes, sizes), arena,
                  error);
}

bool job_larger_sizes(const Job *job, const Config *config, Place place, LargerSizes *larger,
                      Arena *arena, Error *error) {
    return ask_at(job, "larger_sizes", config, place, (Typed){0}, TYPED(as_larger_sizes, larger),
                  arena, error);
}

bool job_served(const Job *job, const Config *config, Place place, Sizes sizes, Sizes *served,
                Arena *arena, Error *error) {
    return ask_at(job, "served", config, place, TYPED(as_sizes, &sizes), TYPED(as_sizes, served),
                  arena, error);
}

bool job_serves(const Job *job, const Config *config, Place place, Size size) {
    SCOPED_ARENA(arena);
    Sizes served = {0};
    return job_served(job, config, place, (Sizes){&size, 1}, &served, &arena, &(Error){0}) &&
           served.count;
}

bool job_baseline(const Job *job, Place place, Config *baseline, Error *error) {
    SCOPED_ARENA(arena);
    Settings settings = {0};
    return job->ask(job, "baseline_at",
                    (Typed[]){TYPED(as_size, &place.size), TYPED(as_gpu, place.gpu), {0}},
                    TYPED(as_settings, &settings), &arena, error) &&
           config_from_settings(&job->parameters, settings, baseline);
}

/* The checks try sizes that a function was never meant for, and the first size's then stands in. */
Config job_anchor(const Job *job, const Config *config, Place place) {
    Config baseline;
    if (job->reference != REFERENCE_BASELINE)
        return config_plain(*config);
    return job_baseline(job, place, &baseline, &(Error){0}) ? baseline : *job->baseline;
}

bool job_allows(const Job *job, const Config *config, Place place, bool *allows, Error *error) {
    *allows = true;
    for (size_t i = 0; *allows && i < job->constraints.count; i++)
        if (!job->constraint(job, i, config, place, allows, &(uint64_t){0}, error))
            return false;
    return true;
}

bool job_files(const Job *job, Strings *paths, Arena *arena, Error *error) {
    return job->ask(job, "files", &(Typed){0}, TYPED(as_strings, paths), arena, error);
}

bool job_work(const Job *job, Size size, Work *work, Error *error) {
    return job->ask(job, "work", ARGUMENTS(TYPED(as_size, &size)), TYPED(as_work, work), NULL,
                    error);
}

bool job_score_settings(const Job *job, Settings config, Size size, Result *result, Error *error) {
    if (result->status != STATUS_OK)
        return true;
    result->score = job->objective == OBJECTIVE_ENERGY ? result->energy_mj : result->time_ms;
    return job->objective != OBJECTIVE_FUNCTION ||
           job->ask(job, "score",
                    ARGUMENTS(TYPED(as_settings, &config), TYPED(as_size, &size),
                              TYPED(as_result, result)),
                    TYPED(as_real, &result->score), NULL, error);
}

bool job_score(const Job *job, const Config *config, Size size, Result *result, Error *error) {
    SCOPED_ARENA(arena);
    return job_score_settings(job, config_settings(&arena, &job->parameters, config), size, result,
                              error);
}
