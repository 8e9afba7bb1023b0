/* A job's questions, each put to a function of lua/job.lua. */
#include "script/binding.h"

#define ARGUMENTS(...) ((const Typed[]){__VA_ARGS__, {0}})

enum { CONSTRAINT_SECONDS = 5 };

static bool ask_at(const Job *job, const char *method, const Config *config, Place place,
                   Typed more, Typed answer, Arena *arena, Error *error) {
    SCOPED_ARENA(scratch);
    Settings settings = config_settings(&scratch, &job->parameters, config);
    return script_call(job->script, "job", method,
                       ARGUMENTS(TYPED(as_settings, &settings), TYPED(as_size, &place.size),
                                 TYPED(as_gpu, place.gpu), more),
                       answer, arena, error);
}

static bool ask_plan(const Job *job, const Config *config, Place place, PlanMode mode, Plan *plan,
                     Arena *arena, Error *error) {
    return ask_at(job, mode == PLAN_PLAIN ? "plan" : "record", config, place,
                  TYPED(as_flag, &(bool){mode == PLAN_PROVEN}), TYPED(as_plan, plan), arena, error);
}

static bool ask_reference(const Job *job, const Config *config, Place place, Reference *reference,
                          Arena *arena, Error *error) {
    return ask_at(job, "reference", config, place, (Typed){0}, TYPED(as_reference, reference),
                  arena, error);
}

static bool ask_check_sizes(const Job *job, const Config *config, Place place, Sizes *sizes,
                            Arena *arena, Error *error) {
    return ask_at(job, "check_sizes", config, place, (Typed){0}, TYPED(as_sizes, sizes), arena,
                  error);
}

static bool ask_awkward_sizes(const Job *job, const Config *config, Place place, Sizes *sizes,
                              Arena *arena, Error *error) {
    return ask_at(job, "awkward_sizes", config, place, (Typed){0}, TYPED(as_sizes, sizes), arena,
                  error);
}

static bool ask_ragged_sizes(const Job *job, const Config *config, Place place, Sizes *sizes,
                             Arena *arena, Error *error) {
    return ask_at(job, "ragged_sizes", config, place, (Typed){0}, TYPED(as_sizes, sizes), arena,
                  error);
}

static bool ask_files(const Job *job, Strings *paths, Arena *arena, Error *error) {
    return script_call(job->script, "inputs", "files", (const Typed[]){{0}},
                       TYPED(as_strings, paths), arena, error);
}

static bool ask_rays(const Job *job, const Config *config, Place place, Rays *rays, Arena *arena,
                     Error *error) {
    return ask_at(job, "rays", config, place, (Typed){0}, TYPED(as_rays, rays), arena, error);
}

static bool ask_probes(const Job *job, const Config *config, Place place, Sizes *sizes,
                       Arena *arena, Error *error) {
    return ask_at(job, "probes", config, place, (Typed){0}, TYPED(as_sizes, sizes), arena, error);
}

static bool ask_served(const Job *job, const Config *config, Place place, Sizes sizes,
                       Sizes *served, Arena *arena, Error *error) {
    return ask_at(job, "served", config, place, TYPED(as_sizes, &sizes), TYPED(as_sizes, served),
                  arena, error);
}

static bool ask_work(const Job *job, Size size, Work *work, Error *error) {
    return script_call(job->script, "job", "work", ARGUMENTS(TYPED(as_size, &size)),
                       TYPED(as_work, work), NULL, error);
}

static bool ask_objective(const Job *job, const Config *config, Size size, Result *result,
                          Error *error) {
    SCOPED_ARENA(arena);
    Settings settings = config_settings(&arena, &job->parameters, config);
    return script_call(
        job->script, "job", "score",
        ARGUMENTS(TYPED(as_settings, &settings), TYPED(as_size, &size), TYPED(as_result, result)),
        TYPED(as_real, &result->score), NULL, error);
}

static int make_evaluator(lua_State *lua) {
    Script *script = script_of(lua);
    push_function(lua, "job", "constraints_at");
    push_typed(lua, TYPED(as_size, &script->evaluator.size));
    push_typed(lua, TYPED(as_gpu, &script->evaluator.gpu));
    lua_call(lua, 2, 1);
    lua_rawsetp(lua, LUA_REGISTRYINDEX, &script->evaluator);
    return 0;
}

/* Millions of calls in a row are for one place, so the latest one's tables are kept. */
static bool ask_constraint(const Job *job, size_t number, const Config *config, Place place,
                           bool *holds, uint64_t *read, Error *error) {
    Script *script = job->script;
    Evaluator *evaluator = &script->evaluator;
    if (!size_equal(place.size, evaluator->size) || !gpu_equal(place.gpu, &evaluator->gpu)) {
        arena_free(&evaluator->arena);
        *evaluator = (Evaluator){place.size, *place.gpu};
        schema_own(&as_size, &evaluator->size, &evaluator->arena);
        schema_own(&as_gpu, &evaluator->gpu, &evaluator->arena);
        if (!script_protect(script, make_evaluator, NULL, error))
            return false;
    }
    evaluator->config = config;
    evaluator->read = 0;
    script_begin_call(script, CONSTRAINT_SECONDS);
    lua_rawgetp(script->lua, LUA_REGISTRYINDEX, evaluator);
    lua_pushinteger(script->lua, (lua_Integer)number + 1);
    int status = lua_pcall(script->lua, 1, 1, -3);
    *holds = lua_toboolean(script->lua, -1);
    *read = evaluator->read;
    return script_finish_call(script, status, error);
}

const Questions script_questions = {
    ask_plan, ask_reference, ask_check_sizes, ask_awkward_sizes, ask_ragged_sizes, ask_files,
    ask_rays, ask_probes,    ask_served,      ask_work,          ask_objective,    ask_constraint};
