#include "emit/emit.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/install.h"
#include "base/process.h"
#include "compile/c_function.h"
#include "emit/sources.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const Bundle *bundle;
    const char *draft;
    Arena arena;
    LIST(Command) stage; /* these run side by side */
} Builder;

static const char *named(Builder *builder, const char *start, const char *ending) {
    return arena_format(&builder->arena, "%s%s%s", start, builder->bundle->name, ending);
}

static const char *object_of(Builder *builder, const Job *job, const char *role) {
    return arena_format(&builder->arena, "%s/%s.%s.o", builder->draft, job->name, role);
}

static Command *queue(Builder *builder, Strings program, Strings arguments) {
    Command *command = LIST_ADD(&builder->arena, &builder->stage);
    *command = (Command){program, builder->draft, .package = "build-essential"};
    strings_extend(&command->argv, &builder->arena, arguments);
    return command;
}

static Command *queue_cc(Builder *builder, Strings arguments) {
    return queue(builder, process_program(&builder->arena, "CC", "cc"), arguments);
}

static bool run_stage(Builder *builder, Error *error) {
    size_t width = GREATER(process_cores(), 4);
    for (size_t done = 0; done < builder->stage.count; done += width)
        if (!process_succeed_all(builder->stage.items + done,
                                 LESSER(width, builder->stage.count - done), error))
            return false;
    memset(&builder->stage, 0, sizeof builder->stage);
    return process_check(error);
}

/* No folder's name reaches the object, so that an artefact is the same wherever it is built. The
 * draft comes last among the folders, so that a job named `time` does not hide <time.h>. */
static Command *compile(Builder *builder, const Job *job, const char *source, const char *object,
                        const char *level) {
    Arena *arena = &builder->arena;
    const char *home = path_absolute(arena, job->folder);
    Command *command = queue_cc(
        builder, STRINGS(level, "-fPIC", "-iquote", home, "-iquote", ".", "-idirafter", ".",
                         arena_format(arena, "-ffile-prefix-map=%s=.", home), "-c", "-x",
                         text_equal(source, "-") ? "c" : "none", source, "-o", object));
    EACH(folder, job->include)
        strings_add(&command->argv, arena,
                    arena_format(arena, "-I%s", path_join(arena, home, *folder)));
    return command;
}

/* It runs in the script's folder, where no emitted file can be taken for the user's of that name.
 */
static void compile_helper(Builder *builder, const Job *job, const Helper *helper) {
    Arena *arena = &builder->arena;
    Command *command = compile(builder, job, "-", object_of(builder, job, helper->role), "-O3");
    command->folder = job->folder;
    command->input = helper->unit.text;
    EACH(folder, helper->unit.include)
        strings_add(&command->argv, arena, arena_format(arena, "-I%s", *folder));
    EACH(macro, helper->unit.defines)
        strings_add(&command->argv, arena,
                    arena_format(arena, "-D%s=%s", macro->name, macro->text));
    strings_extend(&command->argv, arena, helper->unit.flags);
}

/* A job with a `main` of its own has no use for them. */
static Helpers helpers_of(const Shipment *shipment) {
    return shipment->job->main ? (Helpers){0} : shipment->helpers;
}

static void compile_program(Builder *builder, const Shipment *shipment) {
    Arena *arena = &builder->arena;
    const Job *job = shipment->job;
    bool is_first = bundle_cases(builder->bundle, shipment).count > 0;
    Helpers helpers = helpers_of(shipment);
    EACH(helper, helpers)
        compile_helper(builder, job, helper);
    if (job->group && !job->main)
        compile(builder, job, arena_format(arena, "%s_main.c", job->name),
                object_of(builder, job, "case"), "-O1");
    if (is_first)
        compile(builder, job,
                job->main ? path_join(arena, path_absolute(arena, job->folder), job->main)
                          : arena_format(arena, "%s_main.c", job_public_name(job)),
                object_of(builder, job, "program"), job->main ? "-O2" : "-O1");
}

/* The reference and `init` may share a file, so each object shows only its entry point. */
static void isolate_helpers(Builder *builder, const Shipment *shipment) {
    Helpers helpers = helpers_of(shipment);
    EACH(helper, helpers)
        queue(builder, process_program(&builder->arena, "OBJCOPY", "objcopy"),
              STRINGS(arena_format(&builder->arena, "--keep-global-symbol=gs_%s_%s", helper->role,
                                   shipment->job->name),
                      object_of(builder, shipment->job, helper->role)));
}

static void link_program(Builder *builder, Shipments cases) {
    Arena *arena = &builder->arena;
    const Job *job = cases.items->job;
    Strings *argv =
        &queue_cc(builder, STRINGS(object_of(builder, job, "program"), "-o", job_public_name(job)))
             ->argv;
    EACH(shipment, cases) {
        Helpers helpers = helpers_of(shipment);
        if (job->group && !job->main)
            strings_add(argv, arena, object_of(builder, shipment->job, "case"));
        EACH(helper, helpers)
            strings_add(argv, arena, object_of(builder, shipment->job, helper->role));
        EACH(helper, helpers) {
            strings_extend(argv, arena, helper->unit.flags);
            c_add_linking(&helper->unit, job->folder, argv, arena);
        }
    }
    strings_extend(
        argv, arena,
        STRINGS(named(builder, "lib", ".a"), "-Wl,--as-needed", "-lm", "-ldl", "-lpthread"));
}

static bool build(Builder *builder, Error *error) {
    const Bundle *bundle = builder->bundle;
    ShipmentOptions options = bundle->shipments.items->options;
    const char *object = named(builder, "lib", ".o");
    queue_cc(builder, STRINGS("-O2", "-fPIC", "-c", named(builder, "", ".c"), "-o", object));
    if (options.python)
        queue(builder, install_python(&builder->arena),
              STRINGS("-I", "-c", embedded_text("templates/python/wheel.py"), bundle->name,
                      GRIDSMITH_VERSION))
            ->package = "python3-dev";
    EACH(shipment, bundle->shipments)
        compile_program(builder, shipment);
    if (!run_stage(builder, error))
        return false;
    EACH(shipment, bundle->shipments)
        isolate_helpers(builder, shipment);
    queue(builder, process_program(&builder->arena, "AR", "ar"),
          STRINGS("rcsD", named(builder, "lib", ".a"), object));
    if (options.shared)
        queue_cc(builder,
                 STRINGS("-shared", named(builder, "-Wl,-z,defs,--as-needed,-soname,lib", ".so"),
                         object, "-o", named(builder, "lib", ".so"), "-ldl", "-lpthread"));
    if (!run_stage(builder, error))
        return false;
    EACH(shipment, bundle->shipments)
        if (bundle_cases(bundle, shipment).count)
            link_program(builder, bundle_cases(bundle, shipment));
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

/* One left from an earlier run would hold the earlier winners, and a linker prefers a .so. */
static void remove_unasked(Builder *builder, const char *folder) {
    Strings wheels = folder_list(&builder->arena, folder, ".whl");
    EACH(wheel, wheels)
        if (text_starts_with(path_name(*wheel), named(builder, "", "-")) &&
            !file_exists(path_join(&builder->arena, builder->draft, path_name(*wheel))))
            remove(*wheel);
    if (!builder->bundle->shipments.items->options.shared)
        remove(path_join(&builder->arena, folder, named(builder, "lib", ".so")));
}

bool emit_artefact(const Bundle *bundle, const char *folder, Error *error) {
    Builder builder = {bundle};
    builder.draft = folder_temporary(&builder.arena, bundle->shipments.items->job->cache, error);
    bool built =
        builder.draft && sources_write(bundle, builder.draft, error) && build(&builder, error);
    if (built)
        remove_unasked(&builder, folder);
    bool emitted = built && publish(&builder.arena, builder.draft, folder, error);
    if (builder.draft)
        folder_remove(builder.draft);
    arena_free(&builder.arena);
    return emitted;
}
