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
} LuaSearch;

static void *open_lua(const Strategy *strategy, Search *search, Budget budget) {
    LuaSearch *self = memory_new(1, sizeof *self);
    *self = (LuaSearch){
        .choice = strategy->context, .search = search, .budget = budget, .resume = LUA_NOREF};
    return self;
}

static void start(lua_State *lua, LuaSearch *self) {
    push_function(lua, "search", "start");
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->choice->function);
    push_search_tools(lua, self->search);
    if (self->budget.evals)
        lua_pushinteger(lua, (lua_Integer)self->budget.evals);
    else
        lua_pushnumber(lua, INFINITY);
    lua_pushnumber(lua, self->budget.seconds > 0 ? self->budget.seconds - self->search->elapsed
                                                 : INFINITY);
    lua_call(lua, 4, 1);
    self->resume = luaL_ref(lua, LUA_REGISTRYINDEX);
}

static int resume(lua_State *lua) {
    LuaSearch *self = lua_touserdata(lua, 1);
    if (self->resume == LUA_NOREF)
        start(lua, self);
    lua_rawgeti(lua, LUA_REGISTRYINDEX, self->resume);
    lua_call(lua, 0, 2);
    if (config_from_lua(lua, 2, space_parameters(self->search->space), self->proposal))
        self->answer = ANSWER_PROPOSAL;
    else
        self->answer =
            lua_isstring(lua, 3) ? search_stop(self->search, lua_tostring(lua, 3)) : ANSWER_WAIT;
    return 0;
}

static Answer ask_lua(void *state, Search *search, Config *proposal, Error *error) {
    LuaSearch *self = state;
    self->proposal = proposal;
    /* A batch is decided already. A strategy that the search runs may say otherwise. */
    search->blind = true;
    return script_protect(self->choice->script, resume, self, error) ? self->answer : ANSWER_ERROR;
}

static void close_lua(void *state) {
    LuaSearch *self = state;
    luaL_unref(self->choice->script->lua, LUA_REGISTRYINDEX, self->resume);
    free(self);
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
