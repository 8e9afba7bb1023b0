/* What the files of this folder share. */
#pragma once

#include "script/script.h"

#include <lauxlib.h>
#include <lua.h>

#define SHIPPED_SEARCHES "tuning/searches/"

struct Script {
    lua_State *lua;
    ScriptOptions options;
    Arena arena;
    Job job;
    json_t *description;
    json_t *settings;
    Config baseline;

    double time_limit; /* of the call in progress, in seconds */
    double started;    /* 0 until the call has run for a while */
    int constraint;    /* a reference to the Lua function that evaluates one */
    const Config *watched;
    uint64_t read;
};

Script *script_of(lua_State *lua);
/* Runs `body` in protected mode, with `context` as a light userdata at index 1. */
bool script_protect(Script *script, lua_CFunction body, void *context, Error *error);
/* Raises a C error in Lua. */
int script_raise(lua_State *lua, const Error *error);
void push_function(lua_State *lua, const char *module, const char *function);

void push_json(lua_State *lua, const json_t *value);
/* A new reference. An empty table is an array, unless mark_as_object has seen it. */
json_t *json_from_lua(lua_State *lua, int index);
void mark_as_object(lua_State *lua, int index);

/* Opens the module gridsmith.native. */
int open_native(lua_State *lua);
