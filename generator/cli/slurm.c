/* `tune --slurm`: an array of shards, and a dependent job that merges them and runs the finals. */
#include "base/file.h"
#include "cli/tuning.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Everything that the user wrote reaches these as arguments, so nothing needs quoting. */
static const char shard_script[] = "#!/bin/sh\n"
                                   "shards=$1\nshift\n"
                                   "exec \"$@\" --shard \"$SLURM_ARRAY_TASK_ID/$shards\"\n";
static const char finals_script[] =
    "#!/bin/sh\n"
    "out=$1\nshift\n"
    "\"$1\" merge \"$out\" --out \"$out\" && exec \"$@\" --strategy stored\n";

/* The user's command, less these options and their values. */
static Strings command_without(Invocation *invocation, const char *program, Strings dropped) {
    Arena *arena = &invocation->arena;
    Strings words = invocation->options->words;
    Strings kept = {0};
    strings_extend(&kept, arena, STRINGS(program, "tune"));
    for (size_t i = 0; i < words.count; i++) {
        if (strings_find(dropped, arena_copy(arena, words.items[i], strcspn(words.items[i], "="))) <
            0)
            strings_add(&kept, arena, words.items[i]);
        else
            i += strchr(words.items[i], '=') == NULL;
    }
    return kept;
}

/* Slurm expands % in the name of a log. */
static const char *without_patterns(Arena *arena, const char *path) {
    SCOPED_BUFFER(plain);
    for (const char *at = path; *at; at++)
        buffer_add(&plain, *at == '%' ? "%%" : at, 1 + (*at == '%'));
    return buffer_finish(&plain, arena);
}

/* Gives the job's number, or NULL. */
static const char *submit(Invocation *invocation, const char *name, const char *script,
                          Strings options, const char *first, Strings command, Error *error) {
    Arena *arena = &invocation->arena;
    const char *folder = path_absolute(arena, path_join(arena, invocation->options->out, "slurm"));
    const char *path = arena_format(arena, "%s/%s.sh", folder, name);
    Strings argv = {0};
    strings_extend(&argv, arena,
                   STRINGS("sbatch", "--parsable", "--requeue", "--open-mode=append",
                           arena_format(arena, "--job-name=%s-%s", invocation->job->name, name),
                           arena_format(arena, "--output=%s/%s-%%j.log",
                                        without_patterns(arena, folder), name)));
    strings_extend(&argv, arena, options);
    strings_extend(&argv, arena, invocation->options->sbatch_arguments);
    strings_extend(&argv, arena, STRINGS(path, first));
    strings_extend(&argv, arena, command);
    CommandOutput output;
    if (!file_write_text(path, script, error) ||
        !process_succeed(&(Command){argv, .package = "Slurm's client"}, arena, &output, error))
        return NULL;
    return arena_copy(arena, output.out, strcspn(output.out, ";\n"));
}

bool slurm_submit(Invocation *invocation, Error *error) {
    Arena *arena = &invocation->arena;
    const Options *options = invocation->options;
    char program[PATH_MAX];
    if (options->shard || options->config || options->specialize)
        return fail(error, ERROR_INPUT,
                    "--slurm makes its own shards, and cannot go with --shard or --config");
    if (!realpath("/proc/self/exe", program))
        return fail(error, ERROR_MISSING, "cannot find this program's own path; is /proc mounted?");
    const char *count = arena_format(arena, "%ld", options->slurm);
    const char *shards = submit(
        invocation, "shard", shard_script, STRINGS(arena_format(arena, "--array=1-%s", count)),
        count, command_without(invocation, program, STRINGS("--slurm", "--sbatch-arg")), error);
    const char *finals =
        shards ? submit(invocation, "finals", finals_script,
                        STRINGS(arena_format(arena, "--dependency=afterok:%s", shards),
                                "--kill-on-invalid-dep=yes"),
                        options->out,
                        command_without(invocation, program,
                                        STRINGS("--slurm", "--sbatch-arg", "--strategy")),
                        error)
               : NULL;
    Pairs jobs = {(Pair[]){{"shards", shards}, {"finals", finals}}, 2};
    if (finals && options->json)
        print_json(TYPED(as_pairs, &jobs));
    else if (finals)
        printf("submitted %s shards as job %s, and the finals as job %s; the logs go to %s/slurm\n",
               count, shards, finals, options->out);
    return finals != NULL;
}
