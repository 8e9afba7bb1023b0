#include "cli/project.h"

#include "base/file.h"

#include <ctype.h>
#include <string.h>

static bool is_good_name(const char *name) {
    bool good = !isdigit((unsigned char)name[0]) && !text_starts_with(name, "gs_") &&
                strings_find(STRINGS("", "gs", "cache", "runtime"), name) < 0;
    for (const char *at = name; *at; at++)
        good &= isalnum((unsigned char)*at) || *at == '_';
    return good;
}

static bool is_first_case(const Job *job) {
    Parameters axes = job->group ? job->group->axes : (Parameters){0};
    EACH(axis, axes)
        if (!value_equal(axis->values.items[0], settings_get(job->group->chosen, axis->name)))
            return false;
    return axes.count > 0;
}

static bool claim(Project *project, Strings *names, const char *name, const char *path,
                  Error *error) {
    if (strings_find(*names, name) >= 0)
        return fail(error, ERROR_INPUT, "%s: two jobs are named '%s'; rename one", path, name);
    strings_add(names, &project->arena, arena_text(&project->arena, name));
    return true;
}

static bool add_jobs(Project *project, const char *path, Strings *names, Error *error) {
    const Options *options = project->options;
    for (size_t member = 0, count = 1; member < count; member++) {
        Invocation *added = LIST_ADD(&project->arena, &project->jobs);
        if (!invocation_open(added, options, path, member, &project->pool, error))
            return false;
        count = added->job->siblings;
        if ((is_first_case(added->job) &&
             !claim(project, names, job_public_name(added->job), path, error)) ||
            !claim(project, names, added->job->name, path, error))
            return false;
        if (options->chosen_jobs.count &&
            strings_find(options->chosen_jobs, added->job->name) < 0 &&
            strings_find(options->chosen_jobs, job_public_name(added->job)) < 0)
            invocation_close(&project->jobs.items[--project->jobs.count]);
    }
    return true;
}

size_t project_public_names(const Project *project) {
    size_t count = 0;
    EACH(each, project->jobs)
        count += each == project->jobs.items ||
                 !text_equal(job_public_name(each[-1].job), job_public_name(each->job));
    return count;
}

static const char *usual_name(Project *project) {
    Strings scripts = project->options->operands;
    const char *stem = path_with_extension(&project->arena, path_name(scripts.items[0]), "");
    return project_public_names(project) == 1         ? job_public_name(project->jobs.items->job)
           : scripts.count == 1 && is_good_name(stem) ? stem
                                                      : NULL;
}

bool project_open(Project *project, const Options *options, Error *error) {
    Strings names = {0};
    *project = (Project){options};
    project->toolchain.cache =
        path_absolute(&project->arena, path_join(&project->arena, options->out, "cache"));
    pool_open(&project->pool, &project->toolchain,
              options->jobs ? (size_t)options->jobs : process_cores(), (size_t)options->batch,
              options->compile_timeout);
    if (options->name && !is_good_name(options->name))
        return fail(error, ERROR_INPUT,
                    "--name takes a C identifier that is not reserved, not '%s'", options->name);
    EACH(path, options->operands)
        if (!add_jobs(project, *path, &names, error))
            return false;
    EACH(name, options->chosen_jobs)
        if (strings_find(names, *name) < 0)
            return fail(error, ERROR_INPUT, "there is no job '%s'%s", *name,
                        text_suggest(&project->arena, *name, names));
    project->name = options->name ? options->name : usual_name(project);
    EACH(invocation, project->jobs)
        invocation->folder = path_join(&project->arena, options->out,
                                       project->name ? project->name : invocation->job->name);
    return true;
}

void project_close(Project *project) {
    pool_close(&project->pool);
    toolchain_close(&project->toolchain);
    EACH(invocation, project->jobs)
        invocation_close(invocation);
    arena_free(&project->arena);
}

bool project_enter(Project *project, const Invocation *invocation) {
    if (POSITION(invocation, project->jobs) == project->jobs.count)
        return false;
    project->toolchain.folder = invocation->job->folder;
    return true;
}

Invocation *project_only_job(Project *project, Error *error) {
    Strings names = {0};
    EACH_JOB(invocation, *project)
        strings_add(&names, &project->arena, invocation->job->name);
    if (names.count == 1)
        return project->jobs.items;
    error_set(error, ERROR_INPUT, "this takes one job; choose with --job from %s",
              text_join(&project->arena, names, ", "));
    return NULL;
}

bool project_require_name(const Project *project, Error *error) {
    return project->name ||
           fail(error, ERROR_INPUT, "several jobs make one library; give it a name with --name");
}

typedef struct {
    LIST(const Typed) jobs;
} Several;

static const Schema as_several = RECORD(Several,
    FIELD(Several, jobs, LIST_OF(&as_typed)));

void project_print_json(const Project *project, const Typed *documents, size_t count) {
    Several several = {{documents, count}};
    if (count)
        print_json(count == 1 && project_public_names(project) == 1 ? documents[0]
                                                                    : TYPED(as_several, &several));
}
