#include "emit/emit.h"

#include "base/file.h"
#include "base/process.h"
#include "emit/sources.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { MAX_COMMANDS = 4 };

typedef struct {
    const Job *job;
    const json_t *shipment;
    const char *draft;
    Arena arena;
    Command stage[MAX_COMMANDS]; /* these run side by side */
    size_t count;
    Strings objects; /* of the executable */
} Builder;

static const char *named(Builder *builder, const char *start, const char *ending) {
    return arena_format(&builder->arena, "%s%s%s", start, builder->job->name, ending);
}

static void queue(Builder *builder, Strings program, Strings arguments) {
    Command *command = &builder->stage[builder->count++];
    *command = (Command){.folder = builder->draft, .package = "build-essential"};
    strings_extend(&command->argv, &builder->arena, program);
    strings_extend(&command->argv, &builder->arena, arguments);
}

static bool run_stage(Builder *builder, Error *error) {
    size_t count = builder->count;
    builder->count = 0;
    return process_succeed_all(builder->stage, count, error) && process_check(error);
}

/* No folder's name reaches the object, so that an artefact is the same wherever it is built. */
static void compile(Builder *builder, const char *source, const char *object, const char *level) {
    Arena *arena = &builder->arena;
    const char *home = path_absolute(arena, builder->job->folder);
    Strings compiler = process_program(arena, "CC", "cc");
    strings_extend(&compiler, arena,
                   STRINGS(level, "-fPIC", "-iquote", home, "-I.",
                           arena_format(arena, "-ffile-prefix-map=%s=.", home)));
    JSON_EACH(folder, json_object_get(builder->shipment, "include"))
        strings_add(&compiler, arena,
                    arena_format(arena, "-I%s", path_join(arena, home, json_string_value(folder))));
    queue(builder, compiler, STRINGS("-c", source, "-o", object));
}

/* The entry points of the user's C functions that the executable calls. */
static Strings calls_of(Builder *builder) {
    Strings calls = {0};
    if (!builder->job->main[0] && json_object_get(builder->shipment, "init"))
        strings_add(&calls, &builder->arena, "init");
    if (!builder->job->main[0] && json_object_get(builder->shipment, "verify"))
        strings_add(&calls, &builder->arena, "reference");
    return calls;
}

static bool compile_all(Builder *builder, Strings calls, Error *error) {
    const Job *job = builder->job;
    Arena *arena = &builder->arena;
    for (size_t i = 0; i < calls.count; i++) {
        strings_add(&builder->objects, arena, arena_format(arena, "%s.o", calls.items[i]));
        compile(builder, arena_format(arena, "%s_%s.c", job->name, calls.items[i]),
                builder->objects.items[i], "-O3");
    }
    strings_add(&builder->objects, arena, "program.o");
    if (job->main[0])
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
    Strings calls = calls_of(builder);
    if (!compile_all(builder, calls, error))
        return false;
    /* The reference and `init` may share a file, so each object shows only its entry point. */
    for (size_t i = 0; i < calls.count; i++)
        queue(builder, STRINGS("objcopy"),
              STRINGS(arena_format(arena, "--keep-global-symbol=gs_%s", calls.items[i]),
                      builder->objects.items[i]));
    queue(builder, process_program(arena, "AR", "ar"),
          STRINGS("rcsD", library, named(builder, "lib", ".o")));
    if (!run_stage(builder, error))
        return false;

    strings_extend(
        &builder->objects, arena,
        STRINGS(library, "-o", builder->job->name, "-Wl,--as-needed", "-lm", "-ldl", "-lpthread"));
    queue(builder, process_program(arena, "CC", "cc"), builder->objects);
    return run_stage(builder, error);
}

static bool publish(Arena *arena, const char *draft, const char *folder, Error *error) {
    Strings paths = folder_list(arena, draft, "");
    bool moved = folder_make(folder, error);
    for (size_t i = 0; moved && i < paths.count; i++) {
        const char *from = paths.items[i];
        const char *to = path_join(arena, folder, path_name(from));
        if (folder_exists(from))
            moved = publish(arena, from, to, error);
        else if (!text_ends_with(from, ".o") && rename(from, to) != 0)
            moved = fail(error, ERROR_INPUT,
                         "cannot write %s: %s; check the folder and its permissions", to,
                         strerror(errno));
    }
    return moved;
}

bool emit_artefact(const Job *job, const json_t *shipment, const char *folder, Error *error) {
    Builder builder = {job, shipment};
    builder.draft = folder_temporary(&builder.arena, job->cache, error);
    bool emitted = builder.draft && sources_write(job, shipment, builder.draft, error) &&
                   build(&builder, error) && publish(&builder.arena, builder.draft, folder, error);
    if (builder.draft)
        folder_remove(builder.draft);
    arena_free(&builder.arena);
    return emitted;
}
