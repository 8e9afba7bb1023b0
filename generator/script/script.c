#include "script/binding.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/process.h"

#include <lualib.h>
#include <stdlib.h>
#include <string.h>

enum { HOOK_INSTRUCTIONS = 100000, CALL_SECONDS = 60 };

Script *script_of(lua_State *lua) {
    return *(Script **)lua_getextraspace(lua);
}

int script_raise(lua_State *lua, const Error *error) {
    script_of(lua)->raised = error->kind;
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
bool script_finish_call(Script *script, int status, Error *error) {
    const char *message = status == LUA_OK ? NULL : lua_tostring(script->lua, -1);
    if (status != LUA_OK && process_check(error))
        error_set(error, script->raised == ERROR_MISSING ? ERROR_MISSING : ERROR_INPUT, "%s",
                  message ? message : "the script raised an error that is not a string");
    script->time_limit = CALL_SECONDS;
    lua_pop(script->lua, 2);
    return status == LUA_OK;
}

void script_begin_call(Script *script, double seconds) {
    script->time_limit = seconds;
    script->started = 0;
    script->raised = ERROR_NONE;
    lua_pushcfunction(script->lua, locate_error);
}

bool script_protect(Script *script, lua_CFunction body, void *context, Error *error) {
    script_begin_call(script, CALL_SECONDS);
    lua_pushcfunction(script->lua, body);
    lua_pushlightuserdata(script->lua, context);
    return script_finish_call(script, lua_pcall(script->lua, 1, 1, -3), error);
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
    const Typed *arguments;
    Typed answer;
    Arena *arena;
} Call;

static int make_call(lua_State *lua) {
    const Call *call = lua_touserdata(lua, 1);
    int count = 0;
    push_function(lua, call->module, call->function);
    while (call->arguments[count].schema)
        push_typed(lua, call->arguments[count++]);
    lua_call(lua, count, 1);
    pop_typed(lua, call->answer.schema, (void *)call->answer.data, call->arena);
    return 0;
}

bool script_call(Script *script, const char *module, const char *function, const Typed *arguments,
                 Typed answer, Arena *arena, Error *error) {
    return script_protect(script, make_call, &(Call){module, function, arguments, answer, arena},
                          error);
}

/* A searcher for `require` that finds the embedded modules. */
static int find_module(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    const char *file = text_starts_with(name, "gridsmith.") ? strchr(name, '.') + 1 : name;
    const char *text = embedded_text(
        lua_pushfstring(lua, "generator/script/lua/%s.lua", luaL_gsub(lua, file, ".", "/")));
    if (!text || !text_starts_with(name, "gridsmith"))
        return 0;
    if (luaL_loadbuffer(lua, text, strlen(text), lua_pushfstring(lua, "=gridsmith.%s", file)) !=
        LUA_OK)
        return lua_error(lua);
    return 1;
}

/* Standard output is for results, so a script prints to standard error. */
static const char prelude[] = "local find_module, open_native, open_inspection = ...\n"
                              "table.insert(package.searchers, 1, find_module)\n"
                              "package.preload['gridsmith.native'] = open_native\n"
                              "package.preload['gridsmith.inspection'] = open_inspection\n"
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
    lua_pushcfunction(lua, open_inspection);
    lua_call(lua, 3, 0);
    lua_sethook(lua, watch_time, LUA_MASKCOUNT, HOOK_INSTRUCTIONS);
    return 0;
}

static bool read_settings(Script *script, Error *error) {
    for (size_t i = 0; i < script->options.settings.count; i++) {
        const char *setting = script->options.settings.items[i];
        const char *equals = strchr(setting, '=');
        if (!equals || equals == setting ||
            !text_equal(setting, text_made_valid(&script->arena, setting)))
            return fail(error, ERROR_INPUT, "--set takes KEY=VALUE in UTF-8, not '%s'", setting);
        pairs_set(&script->job.options, &script->arena,
                  arena_copy(&script->arena, setting, (size_t)(equals - setting)), equals + 1);
    }
    return true;
}

static bool ask(const Job *job, const char *method, const Typed *arguments, Typed answer,
                Arena *arena, Error *error) {
    return script_call(job->script, "job", method, arguments, answer, arena, error);
}

static bool load_job(Script *script, Error *error) {
    Job *job = &script->job;
    Settings baseline = {0};
    if (!script_call(script, "job", "open",
                     (Typed[]){TYPED(as_integer, &script->options.member), {0}}, TYPED(as_job, job),
                     &script->arena, error) ||
        !script_call(script, "job", "baseline", &(Typed){0}, TYPED(as_settings, &baseline),
                     &script->arena, error))
        return false;
    if ((baseline.count || job->reference == REFERENCE_BASELINE) &&
        config_from_settings(&job->parameters, baseline, &script->baseline))
        job->baseline = &script->baseline;
    if (script->options.compiler)
        schema_set(&as_compiler, &job->compiler, TEXT_VALUE(script->options.compiler), NULL);
    return true;
}

Script *script_open(const ScriptOptions *options, Error *error) {
    Script *script = memory_new(1, sizeof *script);
    script->options = *options;
    script->job = (Job){
        .path = options->path,
        .folder = options->path ? path_folder(&script->arena, options->path) : ".",
        .cache = options->cache,
        .script = script,
        .memo = &script->memo,
        .ask = ask,
        .constraint = script_constraint,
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
    digest_map_free(&script->memo.known);
    arena_free(&script->memo.arena);
    arena_free(&script->evaluator.arena);
    arena_free(&script->arena);
    free(script);
}

const Job *script_job(const Script *script) {
    return &script->job;
}
