#include "emit/way_back.h"

#include "base/file.h"
#include "compile/source/scan.h"
#include "emit/views.h"

#include <string.h>

/* `init` gives these names to the sizes that it takes from the launch itself. */
static const char *value_for(const char *name, Arena *arena) {
    const char *axis = name + strlen(name) - 1;
    const char *stem = arena_copy(arena, name, (size_t)(axis - name));
    if (!strchr("xyz", *axis))
        return name;
    return text_equal(stem, "blocks_")    ? arena_format(arena, "grid.%s", axis)
           : text_equal(stem, "block_")   ? arena_format(arena, "block.%s", axis)
           : text_equal(stem, "threads_") ? arena_format(arena, "grid.%1$s * block.%1$s", axis)
                                          : name;
}

static const char *call_arguments(const View *view) {
    Arena *arena = view->arena;
    Strings declared = text_split(arena, text_join(arena, view->launch_parameters, ","), ",");
    Strings values = {0};
    EACH(parameter, declared) {
        Strings words = text_split(arena, *parameter, " *");
        strings_add(&values, arena, value_for(words.items[words.count - 1], arena));
    }
    return text_join(arena, values, ", ");
}

const char *way_back_text(const Bundle *bundle, const Shipment *shipment, const char *folder,
                          Arena *arena) {
    SCOPED_BUFFER(text);
    const Job *job = shipment->job;
    const Plan *plan = &shipment->variants.items->variant.plan;
    const char *source =
        scan_tidy_path(arena, path_join(arena, job->folder, plan->units.items->source));
    View view = {job, shipment, arena};
    view_interface(&view, &(Error){0});
    buffer_format(&text,
                  "To call it, add `#include \"%s.h\"` to %s under `#ifdef TUNED`, and before the "
                  "launch put:\n",
                  job->name, source);
    buffer_put(&text, "    #ifdef TUNED\n");
    EACH(argument, plan->arguments)
        if (argument->kind == GS_CONSTANT)
            buffer_format(&text,
                          "    %s_set_%s(stream, values, %ld); // whenever the program sets %s\n",
                          job->name, argument->c_name, argument->count.number, argument->name);
    buffer_format(&text,
                  "    if (%s_launch(%s) != %s_OK) // it refuses what it was not tuned for\n"
                  "    #endif\n"
                  "        %s<<<grid, block>>>(...); // as before\n",
                  job->name, call_arguments(&view), c_upper(arena, "", job->name),
                  step_name(plan, plan_main_step(plan)));
    buffer_format(&text, "Then add to its nvcc command: -DTUNED -I%s %s\n",
                  text_shell_word(arena, folder),
                  text_shell_word(arena, arena_format(arena, "%s/lib%s.a", folder, bundle->name)));
    return buffer_finish(&text, arena);
}
