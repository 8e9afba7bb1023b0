/* The Lua side of Gridsmith, behind plain types. Nothing outside this folder sees lua.h. */
#pragma once

#include "script/inspection.h"
#include "search/search.h"

typedef struct Script Script;

typedef struct {
    const char *path;       /* NULL for Lua without a job, which serves searches and starters */
    Strings settings;       /* "key=value" */
    const char *device;     /* "cuda" or "host" */
    const char *cache;      /* where tables of data are kept */
    size_t member;          /* which of the jobs that the script returns, from 0 */
    const char *compiler;   /* in place of the job's own; may be NULL */
    Inspection *inspection; /* for `init` alone */
} ScriptOptions;

/* NULL on failure. The options' strings must outlive the script. */
Script *script_open(const ScriptOptions *options, Error *error);
void script_close(Script *script);
const Job *script_job(const Script *script);

/* A built-in name or a .lua file; NULL is the job's own choice. The script owns the result. */
const Strategy *script_strategy(Script *script, const char *name, Error *error);

/* Calls a function of the module gridsmith.MODULE, and fills the zeroed answer from the arena. The
 * arguments end with one that has no schema. */
bool script_call(Script *script, const char *module, const char *function, const Typed *arguments,
                 Typed answer, Arena *arena, Error *error);
