/* All the jobs of one command, from all its scripts, and the compile pool that they share. */
#pragma once

#include "cli/invocation.h"

typedef struct {
    const Options *options;
    Toolchain toolchain;
    Pool pool;
    LIST(Invocation) jobs;
    const char *name; /* of what they are emitted as; NULL if nothing says */
    Arena arena;
} Project;

/* Loads the scripts that the command line names. Close it even if this fails. */
bool project_open(Project *project, const Options *options, Error *error);
void project_close(Project *project);

/* Declares `invocation` as each job in turn, with the toolchain in that job's folder. */
#define EACH_JOB(invocation, project)                                                              \
    for (Invocation *invocation = (project).jobs.items;                                            \
         invocation && project_enter(&(project), invocation); invocation++)
/* False past the last. */
bool project_enter(Project *project, const Invocation *invocation);

/* For a command that takes one job. NULL if there are several. */
Invocation *project_only_job(Project *project, Error *error);
/* How many jobs its scripts have, where the cases of a group count as one. */
size_t project_public_names(const Project *project);
/* Fails unless there is a name to emit under. */
bool project_require_name(const Project *project, Error *error);
/* Prints one job's document as it is, and several under "jobs". */
void project_print_json(const Project *project, const Typed *documents, size_t count);
