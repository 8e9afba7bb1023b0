#include "compile/c_function.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/source/scan.h"

#include <string.h>

/* It includes the user's file, so that the compiler checks the call. */
static const char call_text[] =
    "/* Made by Gridsmith: calls %s with a list of pointers to its arguments. */\n"
    "#include \"%s\"\n\n#include <stdint.h>\n\n"
    "void %s(void **values) {\n%s    %s(%s);\n}\n";

static const char judge_text[] =
    "/* Made by Gridsmith: calls %2$s. */\n#include \"%1$s\"\n\n#include <stddef.h>\n\n"
    "int %3$s(const void *got, const void *want, size_t count) {\n    return %2$s((void *)got, "
    "(void *)want, count) != 0;\n}\n";

Unit c_file_unit(const Job *job, const Function *function, Arena *arena) {
    Unit unit = {function->source, .defines = function->parameters, .flags = function->flags,
                 .uses_cuda = function->device, .compiler = COMPILER_C};
    strings_extend(&unit.include, arena, job->include);
    strings_extend(&unit.include, arena, function->include);
    EACH(library, function->libs)
        strings_add(&unit.libs, arena,
                    **library == '-' || strchr(*library, '/')
                        ? *library
                        : arena_format(arena, "-l%s", *library));
    return unit;
}

typedef struct {
    const Plan *plan;
    Buffer structs;
    Arena *arena;
} Caller;

/* An argument as C takes it. */
typedef struct {
    const char *type;
    const char *value;
} Actual;

static Actual actual_of(Caller *caller, size_t position, bool is_field);

/* A tensor map or a texture means nothing to C, and is left zeroed. */
static Actual assemble(Caller *caller, const Argument *argument, const char *type) {
    Arena *arena = caller->arena;
    SCOPED_BUFFER(members);
    Strings values = {0};
    Positions fields = argument->kind == GS_ASSEMBLY ? argument->parts : (Positions){0};
    EACH(position, fields) {
        Actual field = actual_of(caller, *position, true);
        buffer_format(&members, " %s field%zu;", field.type, values.count);
        strings_add(&values, arena, field.value);
    }
    if (!values.count)
        buffer_format(&members, " _Alignas(%1$zu) char bytes[%1$zu];", argument_bytes(argument));
    buffer_format(&caller->structs, "    typedef struct {%s } %s;\n", members.data, type);
    return (Actual){type, arena_format(arena, "(%s){%s}", type,
                                       values.count ? text_join(arena, values, ", ") : "{0}")};
}

static Actual actual_of(Caller *caller, size_t position, bool is_field) {
    Arena *arena = caller->arena;
    const Argument *argument = &caller->plan->arguments.items[position];
    const char *type = arena_format(arena, "gs_%s_t", argument->c_name);
    if (argument_is(argument, GS_COMPOSED))
        return assemble(caller, argument, type);
    if (!argument_is(argument, GS_BY_VALUE))
        return (Actual){"void *", argument->kind == GS_SCRATCH
                                      ? "0"
                                      : arena_format(arena, "values[%zu]", position)};
    if (is_field && argument_is_narrow(argument)) /* its bits follow its float */
        return (Actual){argument_c_type(argument, true),
                        arena_format(arena, "((uint32_t *)values[%zu])[1]", position)};
    if (argument->members.count) {
        buffer_put(&caller->structs, "    typedef struct {");
        EACH(member, argument->members)
            buffer_format(&caller->structs, " %s %s %s;",
                          member == argument->members.items
                              ? arena_format(arena, "_Alignas(%ld)",
                                             GREATER(argument->align,
                                                     (int64_t)gs_size_of(member->argument.type)))
                              : "",
                          argument_c_type(&member->argument, true), member->argument.c_name);
        buffer_format(&caller->structs, " } %s;\n", type);
    } else {
        type = argument_c_type(argument, false);
    }
    return (Actual){type, arena_format(arena, "*(%s *)values[%zu]", type, position)};
}

Unit c_call_unit(const Job *job, const Function *function, const char *entry, const Plan *plan,
                 Arena *arena) {
    Caller caller = {plan, .arena = arena};
    Arguments own = plan_own_arguments(plan);
    Strings types = {0};
    Strings values = {0};
    for (size_t i = 0; i < own.count + function->device; i++) {
        gs_kind kind = i < own.count ? own.items[i].kind : GS_INPUT;
        if (kind == GS_SCRATCH || kind == GS_TENSOR_MAP || kind == GS_TEXTURE ||
            plan_has_field(plan, i))
            continue;
        Actual actual = i < own.count ? actual_of(&caller, i, false)
                                      : (Actual){"void *", arena_format(arena, "values[%zu]", i)};
        strings_add(&types, arena, actual.type);
        strings_add(&values, arena, actual.value);
    }
    bool casts = caller.structs.size > 0; /* because a struct's type has no name that we know */
    if (casts)
        buffer_format(&caller.structs, "    void (*volatile callee)(%s) = (void *)%s;\n",
                      text_join(arena, types, ", "), function->name);
    Unit unit = c_file_unit(job, function, arena);
    unit.text = arena_format(arena, call_text, function->name, function->source, entry,
                             buffer_finish(&caller.structs, arena),
                             casts ? "callee" : function->name, text_join(arena, values, ", "));
    return unit;
}

Plan c_call_plan(const Job *job, const Function *function, const Plan *plan, Arena *arena) {
    Plan call = {.arguments = plan_own_arguments(plan)};
    schema_own(&as_arguments, &call.arguments, arena);
    EACH(argument, call.arguments)
        if (argument->kind == GS_SCRATCH)
            argument->fill = (Fill){0}; /* it gets none, so none is filled while it is timed */
    *LIST_ADD(arena, &call.units) = c_call_unit(job, function, "gs_reference", plan, arena);
    LIST_ADD(arena, &call.steps)->kind = STEP_FUNCTION;
    return call;
}

Unit c_judge_unit(const Job *job, const Function *function, const char *entry, Arena *arena) {
    Unit unit = c_file_unit(job, function, arena);
    unit.text = arena_format(arena, judge_text, function->source, function->name, entry);
    return unit;
}

void c_add_linking(const Unit *unit, const char *folder, Strings *argv, Arena *arena) {
    Strings words = {0};
    strings_extend(&words, arena, unit->flags);
    strings_extend(&words, arena, unit->libs);
    EACH(macro, unit->defines)
        strings_add(argv, arena, arena_format(arena, "-D%s=%s", macro->name, macro->text));
    EACH(word, words) {
        bool is_folder = text_starts_with(*word, "-L");
        const char *path =
            path_absolute(arena, path_join(arena, folder, *word + (is_folder ? 2 : 0)));
        if (is_folder)
            strings_extend(argv, arena,
                           STRINGS("-L", path, "-Xlinker", "-rpath", "-Xlinker", path));
        else if (POSITION(word, words) >= unit->flags.count)
            strings_add(argv, arena, **word == '-' ? *word : path);
    }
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
    EACH(macro, unit->defines)
        strings_add(&command.argv, arena, arena_format(arena, "-D%s=%s", macro->name, macro->text));
    strings_extend(&command.argv, arena, unit->flags);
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
