#include "script/search_tools.h"

#include "search/surrogate.h"

#include <math.h>
#include <stdlib.h>

static const char running_type[] = "gridsmith.strategy";

typedef struct {
    const Strategy *strategy;
    void *state;
} Running;

static Search *search_of(lua_State *lua) {
    return lua_touserdata(lua, lua_upvalueindex(1));
}

static bool is_value(lua_State *lua, Value value) {
    push_value(lua, value);
    bool same = lua_rawequal(lua, -1, -2);
    lua_pop(lua, 1);
    return same;
}

bool config_from_lua(lua_State *lua, int index, const Parameters *parameters, Config *config) {
    bool valid = lua_istable(lua, index);
    *config = (Config){0};
    for (size_t i = 0; valid && i < parameters->count; i++) {
        const Parameter *parameter = &parameters->items[i];
        lua_getfield(lua, index, parameter->name);
        while (config->index[i] < parameter->values.count &&
               !is_value(lua, parameter->values.items[config->index[i]]))
            config->index[i]++;
        valid = config->index[i] < parameter->values.count;
        lua_pop(lua, 1);
    }
    return valid;
}

static Config check_config(lua_State *lua) {
    Config config;
    luaL_argexpected(lua, config_from_lua(lua, 1, space_parameters(search_of(lua)->space), &config),
                     1, "a configuration");
    return config;
}

static int push_config(lua_State *lua, const Config *config) {
    const Parameters *parameters = space_parameters(search_of(lua)->space);
    lua_createtable(lua, 0, (int)parameters->count);
    for (size_t i = 0; i < parameters->count; i++) {
        push_value(lua, parameters->items[i].values.items[config->index[i]]);
        lua_setfield(lua, -2, parameters->items[i].name);
    }
    return 1;
}

/* Frees the array. */
static int push_configs(lua_State *lua, Configs configs) {
    lua_createtable(lua, (int)configs.count, 0);
    for (size_t i = 0; i < configs.count; i++) {
        push_config(lua, &configs.items[i]);
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    free(configs.items);
    return 1;
}

static int tool_used(lua_State *lua) {
    lua_pushinteger(lua, (lua_Integer)search_of(lua)->count);
    lua_pushnumber(lua, search_of(lua)->elapsed);
    return 2;
}

static int tool_outstanding(lua_State *lua) {
    lua_pushinteger(lua, (lua_Integer)search_of(lua)->outstanding);
    return 1;
}

static int tool_count(lua_State *lua) {
    lua_pushnumber(lua, space_count(search_of(lua)->space));
    return 1;
}

static int tool_at(lua_State *lua) {
    if (!space_is_listed(search_of(lua)->space))
        return 0;
    Config config = space_at(search_of(lua)->space, (uint64_t)luaL_checkinteger(lua, 1));
    return push_config(lua, &config);
}

static int tool_sample(lua_State *lua) {
    Search *search = search_of(lua);
    size_t wanted = (size_t)fmin((double)luaL_checkinteger(lua, 1), space_count(search->space));
    size_t patience = space_is_listed(search->space) ? SIZE_MAX : 4 * wanted + 64;
    Configs sample = {0};
    DigestMap drawn = {0};
    Config config;
    for (size_t draws = 0; sample.count < wanted && draws < patience; draws++)
        if (space_sample(search->space, &search->random, &config) &&
            !digest_map_get(&drawn, config_digest(&config))) {
            digest_map_set(&drawn, config_digest(&config), search);
            configs_add(&sample, &config);
        }
    digest_map_free(&drawn);
    return push_configs(lua, sample);
}

static int tool_valid(lua_State *lua) {
    Space *space = search_of(lua)->space;
    Config config;
    lua_pushboolean(lua, config_from_lua(lua, 1, space_parameters(space), &config) &&
                             space_contains(space, &config));
    return 1;
}

static int tool_neighbours(lua_State *lua) {
    Config config = check_config(lua);
    return push_configs(lua, space_neighbours(search_of(lua)->space, &config, MAX_VALUES));
}

static int tool_shape(lua_State *lua) {
    Search *search = search_of(lua);
    Config config = check_config(lua);
    Result shape = {0};
    Error error;
    if (!search->shape)
        return 0;
    if (!search->shape(search->context, &config, &shape, &error))
        return script_raise(lua, &error);
    lua_pushinteger(lua, (lua_Integer)shape.threads);
    lua_pushinteger(lua, (lua_Integer)shape.blocks);
    return 2;
}

static int tool_random(lua_State *lua) {
    lua_pushnumber(lua, random_real(&search_of(lua)->random));
    return 1;
}

static int tool_known(lua_State *lua) {
    Config config = check_config(lua);
    lua_pushboolean(lua, search_find(search_of(lua), &config) != NULL);
    return 1;
}

static int tool_result(lua_State *lua) {
    Config config = check_config(lua);
    const Trial *trial = search_find(search_of(lua), &config);
    if (!trial || !trial->finished)
        return 0;
    push_typed(lua, TYPED(as_result, &trial->result));
    return 1;
}

static int tool_best(lua_State *lua) {
    const Search *search = search_of(lua);
    const Trial *best = search->best ? search->best : search->count ? search->trials[0] : NULL;
    return best ? push_config(lua, &best->config) : 0;
}

static Surrogate *model_of(lua_State *lua) {
    Search *search = search_of(lua);
    Error error;
    if (!search_gather_priors(search, &error))
        script_raise(lua, &error);
    if (!search->model)
        search->model = surrogate_new(space_parameters(search->space), search->priors);
    surrogate_learn(search->model, search);
    return search->model;
}

static void set_number(lua_State *lua, const char *name, double number) {
    lua_pushnumber(lua, number);
    lua_setfield(lua, -2, name);
}

static int tool_predict(lua_State *lua) {
    Surrogate *model = model_of(lua);
    lua_Integer count = luaL_len(lua, 1);
    for (lua_Integer i = 1; i <= count; i++) {
        Config config;
        lua_geti(lua, 1, i);
        config_from_lua(lua, lua_gettop(lua), space_parameters(search_of(lua)->space), &config);
        surrogate_add_candidate(model, &config);
        lua_pop(lua, 1);
    }
    surrogate_predict(model);
    lua_createtable(lua, (int)model->candidate_count, 0);
    for (size_t i = 0; i < model->candidate_count; i++) {
        lua_createtable(lua, 0, 4);
        set_number(lua, "mean", model->mean[i]);
        set_number(lua, "deviation", model->deviation[i]);
        set_number(lua, "gain", surrogate_gain(model, i, model->best));
        lua_rawseti(lua, -2, (lua_Integer)i + 1);
    }
    return 1;
}

static int tool_priors(lua_State *lua) {
    Surrogate *model = model_of(lua);
    surrogate_predict(model);
    lua_newtable(lua);
    EACH(prior, model->priors) {
        Configs valid = {0};
        EACH(favourite, prior->favourites)
            if (space_contains(search_of(lua)->space, favourite))
                configs_add(&valid, favourite);
        lua_newtable(lua);
        push_configs(lua, valid);
        lua_setfield(lua, -2, "favourites");
        lua_pushstring(lua, prior->name);
        lua_setfield(lua, -2, "name");
        set_number(lua, "trust", model->trust[POSITION(prior, model->priors)]);
        lua_rawseti(lua, -2, (lua_Integer)POSITION(prior, model->priors) + 1);
    }
    return 1;
}

static int tool_prior_score(lua_State *lua) {
    Config config = check_config(lua);
    lua_pushnumber(
        lua, prior_predict(&search_of(lua)->priors.items[lua_tointeger(lua, 2) - 1], &config));
    return 1;
}

static int close_running(lua_State *lua) {
    Running *running = luaL_checkudata(lua, 1, running_type);
    if (running->state)
        running->strategy->close(running->state);
    running->state = NULL;
    return 0;
}

static int tool_open(lua_State *lua) {
    const Strategy *strategy = strategy_named(luaL_checkstring(lua, 1));
    double evals = luaL_checknumber(lua, 2);
    double seconds = luaL_checknumber(lua, 3);
    Running *running = lua_newuserdatauv(lua, sizeof *running, 0);
    *running = (Running){strategy, NULL};
    if (luaL_newmetatable(lua, running_type))
        luaL_setfuncs(
            lua,
            (const luaL_Reg[]){{"__close", close_running}, {"__gc", close_running}, {NULL, NULL}},
            0);
    lua_setmetatable(lua, -2);
    running->state =
        strategy->open(strategy, search_of(lua),
                       (Budget){isinf(evals) ? 0 : (size_t)evals, isinf(seconds) ? 0 : seconds});
    return 1;
}

static int tool_ask(lua_State *lua) {
    Running *running = luaL_checkudata(lua, 1, running_type);
    Config proposal;
    Error error;
    Answer answer = running->strategy->ask(running->state, search_of(lua), &proposal, &error);
    if (answer == ANSWER_ERROR)
        return script_raise(lua, &error);
    if (answer == ANSWER_PROPOSAL)
        return push_config(lua, &proposal);
    lua_pushstring(lua, answer == ANSWER_WAIT ? "wait" : "done");
    return 1;
}

void push_search_tools(lua_State *lua, Search *search) {
    static const luaL_Reg tools[] = {
        {"ask", tool_ask},         {"at", tool_at},
        {"best", tool_best},       {"count", tool_count},
        {"known", tool_known},     {"neighbours", tool_neighbours},
        {"open", tool_open},       {"outstanding", tool_outstanding},
        {"predict", tool_predict}, {"prior_score", tool_prior_score},
        {"priors", tool_priors},   {"random", tool_random},
        {"result", tool_result},   {"sample", tool_sample},
        {"shape", tool_shape},     {"used", tool_used},
        {"valid", tool_valid},     {NULL, NULL},
    };
    luaL_newlibtable(lua, tools);
    lua_pushlightuserdata(lua, search);
    luaL_setfuncs(lua, tools, 1);
    push_typed(lua, TYPED(as_parameters, space_parameters(search->space)));
    lua_setfield(lua, -2, "params");
    push_typed(lua, TYPED(as_size, &search->size));
    lua_setfield(lua, -2, "size");
}
