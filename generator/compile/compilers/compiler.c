#include "compile/compilers/compiler.h"

#include "base/file.h"
#include "base/process.h"

#include <string.h>

void compilation_add_options(const Compilation *compilation, Strings *options) {
    Arena *arena = compilation->arena;
    EACH(folder, compilation->unit->include)
        strings_add(options, arena, arena_format(arena, "-I%s", *folder));
    strings_extend(options, arena, compilation->unit->flags);
}

bool compilation_run(Compilation *compilation, Strings argv, const char *input, bool *succeeded,
                     Error *error) {
    Arena *arena = compilation->arena;
    CommandOutput output;
    if (!process_run(&(Command){.argv = argv, .input = input, .package = "build-essential"}, arena,
                     &output, error))
        return false;
    Strings lines = text_split(arena, arena_format(arena, "%s%s", output.out, output.err), "\n");
    Strings log = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *line = lines.items[i];
        size_t depth = strspn(line, ".");
        if (depth && line[depth] == ' ')
            strings_add(&compilation->included, arena, line + depth + 1);
        else if (!text_ends_with(line, "may be useful for:") &&
                 !file_exists(line)) /* the close of -H */
            strings_add(&log, arena, line);
    }
    compilation->log = text_join(arena, log, "\n");
    compilation->interrupted = output.status > ERROR_SIGNAL;
    *succeeded = output.status == 0;
    return true;
}

const char *compilation_header_name(const char *path) {
    if (text_equal(path, "generator/runtime/element.h"))
        return "gridsmith/element.h";
    if (text_equal(path, "generator/runtime/tally.h"))
        return "gridsmith/tally.h";
    return text_equal(path, "generator/device/kernels/findings.h") ? "gridsmith/findings.h" : NULL;
}
