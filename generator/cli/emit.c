#include "cli/artefact.h"

#include <stdio.h>

static bool run_emit(const Options *options, Error *error) {
    SCOPED(invocation_close) Invocation invocation = {0};
    LockEntries entries;
    if (!invocation_open(&invocation, options, error) ||
        !invocation_read_lock(&invocation, error) ||
        !invocation_fresh_entries(&invocation, &entries, error) ||
        !artefact_make(&invocation, entries, &(Pairs){0}, error))
        return false;
    Pairs made = {(Pair[]){{"job", invocation.job->name}, {"folder", invocation.folder}}, 2};
    if (options->json)
        print_json(TYPED(as_pairs, &made));
    else
        printf("built %s/%s, with its library and header\n", invocation.folder,
               invocation.job->name);
    return true;
}

const Subcommand command_emit = {
    "emit",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_WORKERS | TAKES_EMITTING | TAKES_JSON,
    "Builds the executable and the library from the lock file; needs no GPU",
    "tuning/matadd.lua --out build",
    run_emit,
};
