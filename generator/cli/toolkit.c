/* `toolkit`: which CUDA toolkit is used, why, and what it lacks. */
#include "base/process.h"
#include "cli/invocation.h"
#include "device/sanitizer.h"

#include <stdio.h>

typedef struct {
    const char *folder;
    const char *reason;
    const char *version;
    const char *nvcc;
    const char *cupti;
    const char *sanitizer;
} Chosen;

static const Schema as_chosen =
    RECORD(Chosen,
    FIELD(Chosen, folder, &as_text),
    FIELD(Chosen, reason, &as_text),
    FIELD(Chosen, version, &as_text),
    FIELD(Chosen, nvcc, &as_text, NULLABLE),
    FIELD(Chosen, cupti, &as_text, NULLABLE),
    FIELD(Chosen, sanitizer, &as_text, NULLABLE));

static void print_part(const char *name, const char *path, const char *use) {
    printf(path ? "  %-18s %s\n" : "  %-18s missing; it is needed for %s\n", name,
           path ? path : use);
}

static bool run_toolkit(const Options *options, Error *error) {
    SCOPED(toolchain_close) Toolchain toolchain = {0};
    Arena *arena = &toolchain.arena;
    Chosen chosen = {0};
    if (!(chosen.folder = toolchain.toolkit = toolkit_choose(arena, &chosen.reason, error)) ||
        !(chosen.version = toolchain_version(&toolchain, COMPILER_NVRTC, error)))
        return false;
    chosen.nvcc = toolkit_program(arena, chosen.folder, "nvcc");
    chosen.cupti = toolkit_library(arena, chosen.folder, "cupti");
    chosen.sanitizer =
        process_find(&(Command){sanitizer_program(chosen.folder, arena)}, arena, &(Error){0});
    if (options->json) {
        print_json(TYPED(as_chosen, &chosen));
        return true;
    }
    printf("%s, with %s\nIt is used because %s.\n", chosen.folder, chosen.version, chosen.reason);
    print_part("nvcc", chosen.nvcc, "launchers, and sources with host code");
    print_part("CUPTI", chosen.cupti, "`capture`");
    print_part("compute-sanitizer", chosen.sanitizer, "the check `races`");
    return true;
}

const Subcommand command_toolkit = {
    "toolkit", "", TAKES_JSON, "Says which CUDA toolkit is used, and why", "--json", run_toolkit};
