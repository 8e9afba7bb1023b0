#include "script/binding.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/process.h"

#include <lualib.h>
#include <stdlib.h>
#include <string.h>

enum { HOOK_INSTRUCTIONS = 100000, CONSTRAINT_SECONDS = 5, CALL_SECONDS = 60 };

Script *script_of(lua_State *lua) {
    return *(Script **)lua_getextraspace(lua);
}

int script_raise(lua_State *lua, const Error *error) {
    lua_pushstring(lua, error->message);
    return lua_error(lua);
}

/* Pushes "file:line: " for the innermost function that the user wrote. */
static const char *push_place(lua_State *lua) {
    lua_Debug frame;
    for (int level = 0; lua_getstack(lua, level, &frame) && lua_getinfo(lua, "Sl", &frame); level++)
        if (frame.source[0] == '@')
            return lua_pushfstring(lua, "%s:%d: ", frame.source + 1, frame.currentline);
    return lua_pushstring(lua, "");
}

static void watch_time(lua_State *lua, lua_Debug *event) {
    (void)event;
    Script *script = script_of(lua);
    Error error;
    if (!process_check(&error))
        script_raise(lua, &error);
    if (script->started == 0)
        script->started = process_clock();
    if (process_clock() - script->started > script->time_limit) {
        lua_pushfstring(lua, "%sstill running after %d s; is this an endless loop?",
                        push_place(lua), (int)script->time_limit);
        lua_error(lua);
    }
}

/* Lua shortens a long path in its own messages, and has no place for an error in our modules. */
static int locate_error(lua_State *lua) {
    const char *message = luaL_tolstring(lua, 1, NULL);
    const char *rest = strstr(message, ": ");
    if (rest && (text_starts_with(message, "...") || text_starts_with(message, "gridsmith.")) &&
        !strstr(message, "stack traceback")) {
        const char *place = push_place(lua);
        lua_pushfstring(lua, "%s%s", place, *place ? rest + 2 : message);
    }
    return 1;
}

/* Pops the message handler and the one result. */
static bool finish_call(Script *script, int status, Error *error) {
    const char *message = status == LUA_OK ? NULL : lua_tostring(script->lua, -1);
    if (status != LUA_OK && process_check(error))
        error_set(error, ERROR_INPUT, "%s",
                  message ? message : "the script raised an error that is not a string");
    lua_pop(script->lua, 2);
    return status == LUA_OK;
}

static void begin_call(Script *script, double seconds) {
    script->time_limit = seconds;
    script->started = 0;
    lua_pushcfunction(script->lua, locate_error);
}

bool script_protect(Script *script, lua_CFunction body, void *context, Error *error) {
    begin_call(script, CALL_SECONDS);
    lua_pushcfunction(script->lua, body);
    lua_pushlightuserdata(script->lua, context);
    return finish_call(script, lua_pcall(script->lua, 1, 1, -3), error);
}

static bool evaluate_constraint(void *context, size_t number, const Config *config, bool *holds,
                                uint64_t *read, Error *error) {
    Script *script = context;
    script->watched = config;
    script->read = 0;
    begin_call(script, CONSTRAINT_SECONDS);
    lua_rawgeti(script->lua, LUA_REGISTRYINDEX, script->constraint);
    lua_pushinteger(script->lua, (lua_Integer)number + 1);
    int status = lua_pcall(script->lua, 1, 1, -3);
    *holds = lua_toboolean(script->lua, -1);
    *read = script->read;
    script->time_limit = CALL_SECONDS;
    return finish_call(script, status, error);
}

void push_function(lua_State *lua, const char *module, const char *function) {
    lua_getglobal(lua, "require");
    lua_pushfstring(lua, "gridsmith.%s", module);
    lua_call(lua, 1, 1);
    lua_getfield(lua, -1, function);
    lua_remove(lua, -2);
}

typedef struct {
    const char *module;
    const char *function;
    const json_t *arguments;
    json_t *result;
} Call;

static int make_call(lua_State *lua) {
    Call *call = lua_touserdata(lua, 1);
    push_function(lua, call->module, call->function);
    JSON_EACH(argument, call->arguments)
        push_json(lua, argument);
    lua_call(lua, (int)json_array_size(call->arguments), 1);
    call->result = json_from_lua(lua, -1);
    return 0;
}

json_t *script_call(Script *script, const char *module, const char *function, json_t *arguments,
                    Error *error) {
    Call call = {module, function, arguments, NULL};
    script_protect(script, make_call, &call, error);
    json_decref(arguments);
    return call.result;
}

static json_t *call_job(void *script, const char *method, json_t *arguments, Error *error) {
    return script_call(script, "job", method, arguments, error);
}

/* A searcher for `require` that finds the embedded modules. */
static int find_module(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    const char *file = text_starts_with(name, "gridsmith.") ? strchr(name, '.') + 1 : name;
    const char *text = embedded_text(lua_pushfstring(lua, "generator/script/lua/%s.lua", file));
    if (!text || !text_starts_with(name, "gridsmith"))
        return 0;
    if (luaL_loadbuffer(lua, text, strlen(text), lua_pushfstring(lua, "=gridsmith.%s", file)) !=
        LUA_OK)
        return lua_error(lua);
    return 1;
}

/* Standard output is for results, so a script prints to standard error. */
static const char prelude[] = "local find_module, open_native = ...\n"
                              "table.insert(package.searchers, 1, find_module)\n"
                              "package.preload['gridsmith.native'] = open_native\n"
                              "math.randomseed(0)\n"
                              "io.output(io.stderr)\n"
                              "function print(...)\n"
                              "  local words = table.pack(...)\n"
                              "  for i = 1, words.n do words[i] = tostring(words[i]) end\n"
                              "  io.stderr:write(table.concat(words, '\\t'), '\\n')\n"
                              "end\n";

static int start_lua(lua_State *lua) {
    luaL_openlibs(lua);
    luaL_loadbuffer(lua, prelude, sizeof prelude - 1, "=gridsmith.prelude");
    lua_pushcfunction(lua, find_module);
    lua_pushcfunction(lua, open_native);
    lua_call(lua, 2, 0);
    push_function(lua, "job", "constraint");
    script_of(lua)->constraint = luaL_ref(lua, LUA_REGISTRYINDEX);
    lua_sethook(lua, watch_time, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
    return 0;
}

static bool read_settings(Script *script, Error *error) {
    for (size_t i = 0; i < script->options.settings.count; i++) {
        const char *setting = script->options.settings.items[i];
        const char *equals = strchr(setting, '=');
        if (!equals || equals == setting ||
            json_object_setn_new(script->settings, setting, (size_t)(equals - setting),
                                 json_string(equals + 1)))
            return fail(error, ERROR_INPUT, "--set takes KEY=VALUE in UTF-8, not '%s'", setting);
    }
    return true;
}

static bool load_job(Script *script, Error *error) {
    const json_t *description = script->description = call_job(script, "open", json_array(), error);
    const json_t *budget = json_object_get(description, "budget");
    Job *job = &script->job;
    job->name = json_text_at(description, "name");
    job->sizes = json_object_get(description, "sizes");
    job->size_names = json_object_get(description, "size_names");
    job->size_c_names = json_object_get(description, "size_c_names");
    job->constraints = json_object_get(description, "constraints");
    job->budget =
        (Budget){(size_t)json_number_at(budget, "evals"), json_number_at(budget, "seconds")};
    job->objective = json_text_at(description, "objective");
    job->reference = json_text_at(description, "reference");
    job->compiler = json_text_at(description, "compiler");
    job->main = json_text_at(description, "main");
    job->accepts = json_flag_at(description, "accepts");
    job->energy = json_flag_at(description, "energy");
    job->flush = json_flag_at(description, "flush");
    parameters_from_json(&job->parameters, json_object_get(description, "parameters"));
    if (json_object_get(description, "baseline") &&
        config_from_json(&job->parameters, json_object_get(description, "baseline"),
                         &script->baseline))
        job->baseline = &script->baseline;
    return description != NULL;
}

Script *script_open(const ScriptOptions *options, Error *error) {
    Script *script = memory_new(1, sizeof *script);
    script->options = *options;
    script->settings = json_object();
    script->job = (Job){
        .path = options->path,
        .folder = options->path ? path_folder(&script->arena, options->path) : ".",
        .cache = options->cache,
        .options = script->settings,
        .script = script,
        .call = call_job,
        .constraint = evaluate_constraint,
    };
    script->lua = luaL_newstate();
    *(Script **)lua_getextraspace(script->lua) = script;
    if (read_settings(script, error) && script_protect(script, start_lua, NULL, error) &&
        (!options->path || load_job(script, error)))
        return script;
    script_close(script);
    return NULL;
}

void script_close(Script *script) {
    if (!script)
        return;
    lua_close(script->lua);
    json_decref(script->description);
    json_decref(script->settings);
    arena_free(&script->arena);
    free(script);
}

const Job *script_job(const Script *script) {
    return &script->job;
}

const json_t *script_modules(const Script *script) {
    return json_object_get(script->description, "modules");
}
