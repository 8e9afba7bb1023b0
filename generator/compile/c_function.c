#include "compile/c_function.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/scan.h"

#include <string.h>

/* It includes the user's file, so that the compiler checks the call. */
static const char call_text[] =
    "/* Made by Gridsmith: calls %s with a list of pointers to its arguments. */\n"
    "#include \"%s\"\n\n#include <stdint.h>\n\n"
    "void %s(void **values) {\n%s    %s(%s);\n}\n";

Unit c_file_unit(const Job *job, const char *source) {
    return (Unit){source, .include = job->include, .compiler = COMPILER_C};
}

static const char *declare_struct(Buffer *out, const Argument *argument, Arena *arena) {
    const char *type = arena_format(arena, "gs_%s_t", argument->c_name);
    buffer_put(out, "    typedef struct {");
    EACH(member, argument->members)
        buffer_format(out, " %s %s;", argument_c_type(&member->argument, true),
                      member->argument.c_name);
    buffer_format(out, " } %s;\n", type);
    return type;
}

Unit c_call_unit(const Job *job, const Function *function, const char *entry, const Plan *plan,
                 Arena *arena) {
    SCOPED_BUFFER(structs);
    Arguments own = plan_own_arguments(plan);
    Strings types = {0};
    Strings values = {0};
    EACH(argument, own) {
        if (argument->kind == GS_SCRATCH)
            continue;
        const char *value = arena_format(arena, "values[%zu]", POSITION(argument, own));
        const char *type = argument->members.count ? declare_struct(&structs, argument, arena)
                                                   : argument_c_type(argument, false);
        bool by_value = argument_is(argument, GS_BY_VALUE);
        strings_add(&types, arena, by_value ? type : "void *");
        strings_add(&values, arena,
                    by_value ? arena_format(arena, "*(%s *)%s", type, value) : value);
    }
    if (structs
            .size) /* a struct's type has no name that we know, so the call goes through a cast */
        buffer_format(&structs, "    void (*volatile callee)(%s) = (void *)%s;\n",
                      text_join(arena, types, ", "), function->name);
    Unit unit = c_file_unit(job, function->source);
    unit.text = arena_format(arena, call_text, function->name, function->source, entry,
                             buffer_text(&structs), structs.size ? "callee" : function->name,
                             text_join(arena, values, ", "));
    return unit;
}

/* The prerequisites of a rule, with Make's escapes undone. */
static Strings prerequisites_of(const char *rule, Arena *arena) {
    SCOPED_BUFFER(lines);
    for (const char *at = rule + strcspn(rule, " "); *at; at++) {
        bool escape =
            (at[0] == '\\' && at[1] && strchr(" #\n", at[1])) || (at[0] == '$' && at[1] == '$');
        at += escape;
        buffer_add(&lines, *at == ' ' && !escape ? "\n" : at, 1);
    }
    return text_split(arena, buffer_text(&lines), "\n");
}

/* A file that does not preprocess lists nothing; compiling it will say why. */
bool c_add_dependencies(const char *folder, const Unit *unit, Pairs *files, Arena *arena,
                        Error *error) {
    Command command = {process_program(arena, "CC", "cc"), folder, .package = "build-essential",
                       .input = arena_format(arena, "#include \"%s\"\n", unit->source)};
    CommandOutput output;
    EACH(include, unit->include)
        strings_add(&command.argv, arena, arena_format(arena, "-I%s", *include));
    strings_extend(&command.argv, arena,
                   STRINGS("-O3", "-MM", "-MG", "-MT", "rule", "-x", "c", "-"));
    if (!process_run(&command, arena, &output, error))
        return false;
    Strings paths = prerequisites_of(output.out, arena);
    EACH(path, paths) {
        Digest digest = file_text_digest(path_join(arena, folder, *path));
        if (digest.hex[0] && !pairs_get(*files, scan_tidy_path(arena, *path)))
            pairs_set(files, arena, *path, digest.hex);
    }
    return output.status < ERROR_SIGNAL ||
           fail(error, ERROR_MISSING, "the C compiler died on %s; run the command again",
                unit->source);
}
