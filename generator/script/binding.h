/* What the files of this folder share. */
#pragma once

#include "script/script.h"

#include <lauxlib.h>
#include <lua.h>

#define SHIPPED_SEARCHES "tuning/searches/"

/* The constraints at one place. Its address is the key of a Lua function that evaluates one. */
typedef struct {
    Size size;
    Gpu gpu;
    const Config *config;
    uint64_t read;
    Arena arena;
} Evaluator;

struct Script {
    lua_State *lua;
    ScriptOptions options;
    Arena arena;
    Job job;
    Config baseline;
    Memo memo;

    double time_limit; /* of the call in progress, in seconds */
    double started;    /* 0 until the call has run for a while */
    int raised;        /* the kind of the C error that the call ends with, if it does */
    Evaluator evaluator;
};

/* A job's `constraint`. */
bool script_constraint(const Job *job, size_t number, const Config *config, Place place,
                       bool *holds, uint64_t *read, Error *error);

Script *script_of(lua_State *lua);
/* Runs `body` in protected mode, with `context` as a light userdata at index 1. */
bool script_protect(Script *script, lua_CFunction body, void *context, Error *error);
/* Round a lua_pcall of one result, whose message handler the first pushes. */
void script_begin_call(Script *script, double seconds);
bool script_finish_call(Script *script, int status, Error *error);
/* Raises a C error in Lua. */
int script_raise(lua_State *lua, const Error *error);
void push_function(lua_State *lua, const char *module, const char *function);

void push_value(lua_State *lua, Value value);
void push_typed(lua_State *lua, Typed typed);
/* Fills zeroed data from the arena. Our Lua modules have checked what the script gave. */
void pop_typed(lua_State *lua, const Schema *schema, void *data, Arena *arena);

int native_parse_json(lua_State *lua);
/* These open the modules gridsmith.native and gridsmith.inspection. */
int open_native(lua_State *lua);
int open_inspection(lua_State *lua);
