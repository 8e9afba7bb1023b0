#include "emit/emit.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/c_function.h"
#include "emit/sources.h"

#include <stdio.h>

enum { MAX_COMMANDS = 4 + GS_MAX_ARGUMENTS };

typedef struct {
    const Job *job;
    const Shipment *shipment;
    const char *draft;
    size_t helper_count; /* none if the job has a `main` of its own */
    Arena arena;
    Command stage[MAX_COMMANDS]; /* these run side by side */
    size_t count;
    Strings objects; /* of the executable */
} Builder;

static const char *named(Builder *builder, const char *start, const char *ending) {
    return arena_format(&builder->arena, "%s%s%s", start, builder->job->name, ending);
}

static Command *queue(Builder *builder, Strings program, Strings arguments) {
    Command *command = &builder->stage[builder->count++];
    *command = (Command){.folder = builder->draft, .package = "build-essential"};
    strings_extend(&command->argv, &builder->arena, program);
    strings_extend(&command->argv, &builder->arena, arguments);
    return command;
}

static bool run_stage(Builder *builder, Error *error) {
    size_t count = builder->count;
    builder->count = 0;
    return process_succeed_all(builder->stage, count, error) && process_check(error);
}

/* No folder's name reaches the object, so that an artefact is the same wherever it is built. The
 * draft comes last among the folders, so that a job named `time` does not hide <time.h>. */
static Command *compile(Builder *builder, const char *source, const char *object,
                        const char *level) {
    Arena *arena = &builder->arena;
    const char *home = path_absolute(arena, builder->job->folder);
    Strings compiler = process_program(arena, "CC", "cc");
    strings_extend(&compiler, arena,
                   STRINGS(level, "-fPIC", "-iquote", home, "-iquote", ".", "-idirafter", ".",
                           arena_format(arena, "-ffile-prefix-map=%s=.", home)));
    EACH(folder, builder->job->include)
        strings_add(&compiler, arena, arena_format(arena, "-I%s", path_join(arena, home, *folder)));
    return queue(builder, compiler,
                 STRINGS("-c", "-x", text_equal(source, "-") ? "c" : "none", source, "-o",
                         path_join(arena, builder->draft, object)));
}

/* It runs in the script's folder, where no emitted file can be taken for the user's of that name.
 */
static void compile_helper(Builder *builder, const Helper *helper) {
    Arena *arena = &builder->arena;
    const char *object = arena_format(arena, "%s.o", helper->role);
    Command *command = compile(builder, "-", object, "-O3");
    command->folder = builder->job->folder;
    command->input = helper->unit.text;
    EACH(folder, helper->unit.include)
        strings_add(&command->argv, arena, arena_format(arena, "-I%s", *folder));
    EACH(macro, helper->unit.defines)
        strings_add(&command->argv, arena,
                    arena_format(arena, "-D%s=%s", macro->name, macro->text));
    strings_extend(&command->argv, arena, helper->unit.flags);
    strings_add(&builder->objects, arena, object);
}

static bool compile_all(Builder *builder, Error *error) {
    const Job *job = builder->job;
    Arena *arena = &builder->arena;
    for (size_t i = 0; i < builder->helper_count; i++)
        compile_helper(builder, &builder->shipment->helpers.items[i]);
    strings_add(&builder->objects, arena, "program.o");
    if (job->main)
        compile(builder, path_join(arena, path_absolute(arena, job->folder), job->main),
                "program.o", "-O2");
    else
        compile(builder, named(builder, "", "_main.c"), "program.o", "-O1");
    compile(builder, named(builder, "", ".c"), named(builder, "lib", ".o"), "-O2");
    return run_stage(builder, error);
}

static bool build(Builder *builder, Error *error) {
    Arena *arena = &builder->arena;
    const char *library = named(builder, "lib", ".a");
    if (!compile_all(builder, error))
        return false;
    /* The reference and `init` may share a file, so each object shows only its entry point. */
    for (size_t i = 0; i < builder->helper_count; i++)
        queue(builder, STRINGS("objcopy"),
              STRINGS(arena_format(arena, "--keep-global-symbol=gs_%s",
                                   builder->shipment->helpers.items[i].role),
                      builder->objects.items[i]));
    queue(builder, process_program(arena, "AR", "ar"),
          STRINGS("rcsD", library, named(builder, "lib", ".o")));
    if (!run_stage(builder, error))
        return false;

    for (size_t i = 0; i < builder->helper_count; i++) {
        const Unit *unit = &builder->shipment->helpers.items[i].unit;
        strings_extend(&builder->objects, arena, unit->flags);
        c_add_linking(unit, builder->job->folder, &builder->objects, arena);
    }
    strings_extend(
        &builder->objects, arena,
        STRINGS(library, "-o", builder->job->name, "-Wl,--as-needed", "-lm", "-ldl", "-lpthread"));
    queue(builder, process_program(arena, "CC", "cc"), builder->objects);
    return run_stage(builder, error);
}

static bool publish(Arena *arena, const char *draft, const char *folder, Error *error) {
    Strings paths = folder_list(arena, draft, "");
    bool moved = (paths.count || file_cannot("read", draft, error)) && folder_make(folder, error);
    for (size_t i = 0; moved && i < paths.count; i++) {
        const char *from = paths.items[i];
        const char *to = path_join(arena, folder, path_name(from));
        if (folder_exists(from))
            moved = publish(arena, from, to, error);
        else if (!text_ends_with(from, ".o") && rename(from, to) != 0)
            moved = file_cannot("write", to, error);
    }
    return moved;
}

bool emit_artefact(const Shipment *shipment, const char *folder, Error *error) {
    Builder builder = {shipment->job, shipment,
                       .helper_count = shipment->job->main ? 0 : shipment->helpers.count};
    builder.draft = folder_temporary(&builder.arena, builder.job->cache, error);
    bool emitted = builder.draft && sources_write(shipment, builder.draft, error) &&
                   build(&builder, error) && publish(&builder.arena, builder.draft, folder, error);
    if (builder.draft)
        folder_remove(builder.draft);
    arena_free(&builder.arena);
    return emitted;
}
