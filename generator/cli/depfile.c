#include "base/file.h"
#include "cli/artefact.h"

#include <errno.h>
#include <string.h>
#include <unistd.h>

/* Make and Ninja read these escapes alike. */
static void put_path(Buffer *out, const char *path) {
    for (const char *at = path; *at; at++) {
        if (strchr(" #$:", *at))
            buffer_put(out, *at == '$' ? "$" : "\\");
        buffer_add(out, at, 1);
    }
}

static void add_inputs(const Invocation *invocation, const Shipment *shipment, Pairs *inputs,
                       Arena *arena) {
    const Job *job = invocation->job;
    Pairs paths = {0};
    pairs_merge(&paths, arena, shipment->files);
    EACH(shipped, shipment->variants)
        EACH(argument, shipped->variant.plan.arguments)
            if (argument->fill.file)
                pairs_set(&paths, arena, argument->fill.file, "");
    pairs_set(inputs, arena, path_absolute(arena, job->path), "");
    pairs_set(inputs, arena, path_absolute(arena, invocation->lock_path), "");
    EACH(path, paths)
        pairs_set(inputs, arena, path_absolute(arena, path_join(arena, job->folder, path->name)),
                  "");
}

/* No escape of these serves both tools, so such an input is named through a link in the cache. */
static const char *readable_name(const Project *project, const char *path, Arena *arena,
                                 Error *error) {
    if (!strpbrk(path, "=;%|*?[\\\t\n(\"'&<>^`"))
        return path;
    const char *link =
        arena_format(arena, "%s/input-%s", project->toolchain.cache, digest_of_text(path).hex);
    if (strpbrk(link, "=;%|*?[\\\t\n"))
        return path;
    return symlink(path, link) == 0 || errno == EEXIST || file_cannot("make", link, error) ? link
                                                                                           : NULL;
}

/* The target is written as --out gives it, because Make and Ninja match it by its spelling. */
bool depfile_write(Project *project, const Bundle *bundle, Error *error) {
    Arena *arena = &project->arena;
    Pairs inputs = {0};
    SCOPED_BUFFER(rule);
    SCOPED_BUFFER(empty_rules); /* so that Make survives the removal of a header */
    EACH(invocation, project->jobs)
        add_inputs(invocation, &bundle->shipments.items[POSITION(invocation, project->jobs)],
                   &inputs, arena);
    put_path(&rule, arena_format(arena, "%s/lib%s.a", project->jobs.items->folder, bundle->name));
    buffer_put(&rule, ":");
    EACH(input, inputs) {
        const char *name = readable_name(project, input->name, arena, error);
        if (!name)
            return false;
        if (name == input->name && strpbrk(name, "=;\n"))
            error_warn("Make cannot read the path %s in a depfile, though Ninja can; for Make, "
                       "give an --out whose own path has no = or ;",
                       name);
        buffer_put(&rule, " \\\n  ");
        put_path(&rule, name);
        buffer_put(&empty_rules, "\n");
        put_path(&empty_rules, name);
        buffer_put(&empty_rules, ":");
    }
    buffer_format(&rule, "%s\n", empty_rules.data);
    return file_write_text(project->options->depfile, rule.data, error);
}
