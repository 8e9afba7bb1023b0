#include "compile/compilers/compiler.h"

#include "base/embedded.h"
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

const char *compilation_with_exports(Compilation *compilation) {
    Arena *arena = compilation->arena;
    const Unit *unit = compilation->unit;
    SCOPED_BUFFER(text);
    Strings lists[] = {unit->kernels, unit->variables};
    Strings macros = unit->hosted ? STRINGS("LAUNCHER", "SYMBOL") : STRINGS("KERNEL", "VARIABLE");
    buffer_put(&text, compilation->text);
    if (unit->hosted)
        buffer_put(&text, embedded_text("generator/compile/compilers/launcher_entry.h"));
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        EACH(item, lists[i]) {
            const char *name = arena_format(arena, "gs_export_%zu", compilation->names.count);
            buffer_format(&text, "GS_EXPORT_%s(%s, %s)\n", macros.items[i], name, *item);
            strings_add(&compilation->names, arena, name);
        }
    return buffer_finish(&text, arena);
}

const char *compilation_header_name(const char *path) {
    if (text_equal(path, "generator/runtime/element.h"))
        return "gridsmith/element.h";
    if (text_equal(path, "generator/runtime/tally.h"))
        return "gridsmith/tally.h";
    return text_equal(path, "generator/device/kernels/findings.h") ? "gridsmith/findings.h" : NULL;
}
