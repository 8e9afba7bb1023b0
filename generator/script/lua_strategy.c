/* A search written in Lua, behind the strategy interface. */
#include "script/search_tools.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Script *script;
    int function; /* a reference to the user's */
    const char *wanted;
    const Strategy *chosen;
    Strategy strategy;
} Choice;

typedef struct {
    const Choice *choice;
    Search *search;
    Budget budget;
    int resume; /* a reference to the function that resumes the coroutine */
    Answer answer;
    Config *proposal;
} Run;

static void *open_lua(const Strategy *strategy, Search *search, Budget budget) {
    Run *run = memory_new(1, sizeof *run);
    *run =
        (Run){.choice = strategy->context, .search = search, .budget = budget, .resume = LUA_NOREF};
    return run;
}

static void start(lua_State *lua, Run *run) {
    push_function(lua, "search", "start");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, run->choice->function);
    push_search_tools(lua, run->search);
    if (run->budget.evals)
        lua_pushinteger(lua, (lua_Integer)run->budget.evals);
    else
        lua_pushnumber(lua, INFINITY);
    lua_pushnumber(lua,
                   run->budget.seconds > 0 ? run->budget.seconds - run->search->elapsed : INFINITY);
    lua_call(lua, 4, 1);
    run->resume = luaL_ref(lua, LUA_REGISTRYINDEX);
}

static int resume(lua_State *lua) {
    Run *run = lua_touserdata(lua, 1);
    if (run->resume == LUA_NOREF)
        start(lua, run);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, run->resume);
    lua_call(lua, 0, 2);
    if (config_from_lua(lua, 2, space_parameters(run->search->space), run->proposal))
        run->answer = ANSWER_PROPOSAL;
    else
        run->answer =
            lua_isstring(lua, 3) ? search_stop(run->search, lua_tostring(lua, 3)) : ANSWER_WAIT;
    return 0;
}

static Answer ask_lua(void *state, Search *search, Config *proposal, Error *error) {
    Run *run = state;
    run->proposal = proposal;
    /* A batch is decided already. A strategy that the search runs may say otherwise. */
    search->blind = true;
    return script_protect(run->choice->script, resume, run, error) ? run->answer : ANSWER_ERROR;
}

static void close_lua(void *state) {
    Run *run = state;
    luaL_unref(run->choice->script->lua, LUA_REGISTRYINDEX, run->resume);
    free(run);
}

static int choose(lua_State *lua) {
    Choice *choice = lua_touserdata(lua, 1);
    push_function(lua, "search", "choose");
    lua_pushstring(lua, choice->wanted);
    lua_call(lua, 1, 1);
    choice->chosen =
        lua_isstring(lua, -1) ? strategy_named(lua_tostring(lua, -1)) : &choice->strategy;
    choice->function = luaL_ref(lua, LUA_REGISTRYINDEX);
    return 0;
}

const Strategy *script_strategy(Script *script, const char *name, Error *error) {
    Choice *choice = arena_new(&script->arena, 1, sizeof *choice);
    *choice = (Choice){
        script, .wanted = name,
        .strategy = {name ? name : "the script's search", open_lua, ask_lua, close_lua, choice}};
    return script_protect(script, choose, choice, error) ? choice->chosen : NULL;
}
