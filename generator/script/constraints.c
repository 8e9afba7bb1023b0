/* Evaluates a job's constraints, which is done so often that it has a path of its own. */
#include "script/binding.h"

enum { CONSTRAINT_SECONDS = 5 };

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
bool script_constraint(const Job *job, size_t number, const Config *config, Place place,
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
