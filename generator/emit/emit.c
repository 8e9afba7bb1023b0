#include "emit/emit.h"

#include "base/file.h"
#include "base/process.h"
#include "emit/sources.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

typedef struct {
    const Job *job;
    const json_t *shipment;
    const char *draft;
    Arena arena;
    Strings objects; /* of the executable */
} Builder;

static const char *named(Builder *builder, const char *pattern_start, const char *ending) {
    return arena_format(&builder->arena, "%s%s%s", pattern_start, builder->job->name, ending);
}

static bool run(Builder *builder, Strings program, Strings arguments, Error *error) {
    CommandOutput output;
    Strings argv = {0};
    strings_extend(&argv, &builder->arena, program);
    strings_extend(&argv, &builder->arena, arguments);
    return process_succeed(&(Command){argv, builder->draft, .package = "build-essential"},
                           &builder->arena, &output, error) &&
           process_check(error);
}

/* No folder's name reaches the object, so that an artefact is the same wherever it is built. */
static bool compile(Builder *builder, const char *source, const char *object, const char *level,
                    Error *error) {
    Arena *arena = &builder->arena;
    const char *home = path_absolute(arena, builder->job->folder);
    Strings compiler = process_program(arena, "CC", "cc");
    strings_extend(&compiler, arena,
                   STRINGS(level, "-fPIC", "-iquote", home, "-I.",
                           arena_format(arena, "-ffile-prefix-map=%s=.", home)));
    JSON_EACH(folder, json_object_get(builder->shipment, "include"))
        strings_add(&compiler, arena,
                    arena_format(arena, "-I%s", path_join(arena, home, json_string_value(folder))));
    return run(builder, compiler, STRINGS("-c", source, "-o", object), error);
}

/* The reference and `init` may come from one file, so each object shows only its entry point. */
static bool compile_call(Builder *builder, const char *key, const char *entry, Error *error) {
    if (!json_object_get(builder->shipment, key))
        return true;
    const char *object = arena_format(&builder->arena, "%s.o", entry);
    strings_add(&builder->objects, &builder->arena, object);
    return compile(builder, named(builder, "", arena_format(&builder->arena, "_%s.c", entry)),
                   object, "-O3", error) &&
           run(builder, STRINGS("objcopy"),
               STRINGS(arena_format(&builder->arena, "--keep-global-symbol=gs_%s", entry), object),
               error);
}

static bool compile_program(Builder *builder, Error *error) {
    const Job *job = builder->job;
    Arena *arena = &builder->arena;
    strings_add(&builder->objects, arena, "program.o");
    if (job->main[0])
        return compile(builder, path_join(arena, path_absolute(arena, job->folder), job->main),
                       "program.o", "-O2", error);
    return compile(builder, named(builder, "", "_main.c"), "program.o", "-O2", error) &&
           compile_call(builder, "init", "init", error) &&
           compile_call(builder, "verify", "reference", error);
}

static bool build(Builder *builder, Error *error) {
    Arena *arena = &builder->arena;
    const char *library = named(builder, "lib", ".a");
    const char *object = named(builder, "lib", ".o");
    if (!compile(builder, named(builder, "", ".c"), object, "-O2", error) ||
        !run(builder, process_program(arena, "AR", "ar"), STRINGS("rcsD", library, object),
             error) ||
        !compile_program(builder, error))
        return false;
    strings_extend(&builder->objects, arena,
                   STRINGS(library, "-o", named(builder, "", ".new"), "-Wl,--as-needed", "-lm",
                           "-ldl", "-lpthread"));
    return run(builder, process_program(arena, "CC", "cc"), builder->objects, error);
}

static bool publish(Arena *arena, const char *draft, const char *folder, Error *error) {
    Strings paths = folder_list(arena, draft, "");
    bool moved = folder_make(folder, error);
    for (size_t i = 0; moved && i < paths.count; i++) {
        const char *from = paths.items[i];
        const char *to = path_join(arena, folder, path_name(from));
        if (folder_exists(from))
            moved = publish(arena, from, to, error);
        else if (!text_ends_with(from, ".o") &&
                 rename(from,
                        text_ends_with(to, ".new") ? path_with_extension(arena, to, "") : to) != 0)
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
