/* M_name: the executable. Made by Gridsmith from M_script; edits will be lost. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define GS_PRIVATE

#include "M_name.h"

#include "runtime/array_file.c"
#include "runtime/driver_[||]M_host(host, cuda).c"
#include "runtime/fill.c"
#include "runtime/launch.c"
#include "runtime/program/program.c"
#include "runtime/program/program_options.c"
#include "runtime/timer.c"
#include "runtime/verdict.c"

#include "M_name[||]_data.h"
M_has_init([|
void gs_init_[||]M_name[||](void **values);|])M_has_reference([|
void gs_reference_[||]M_name[||](void **values);|])M_judges([|
gs_judge M_line;|])

static const gs_item gs_items[] = {
M_items([|    {M_label, M_kind, M_element, {M_rule}, M_judge, M_owner, M_offset, M_optional(true, false), M_zeroed(true, false)},
|])};

static void gs_describe(int variant, const int64_t *size, gs_math *math, gs_datum *data) {
    const gs_gpu *gpu = NULL;
    switch (variant) {
M_variants([|    case M_number: { /* M_comment */
        gpu = &(const gs_gpu){M_facts};
M_data([|        data[M_position] = (gs_datum){M_count, M_fill, {M_layout}};
|])        break;
    }
|])    }
    (void)size, (void)math, (void)gpu;
}

static int gs_selected(const int64_t *size, gs_selection *selection) {
    M_name[||]_variant chosen;
    GS_TRY(M_name[||]_select(M_size_arguments&chosen));
    bool as_tuned = chosen.same_gpu && memcmp(chosen.size, size, M_size_count * sizeof *size) == 0;
    selection->number = chosen.number;
    selection->tuned_ms = as_tuned ? chosen.time_ms : 0;
    char launch[160] = "through its launcher";
    if (chosen.number < 0 || chosen.block[0])
        snprintf(launch, sizeof launch, "grid %ldx%ldx%ld, block %ldx%ldx%ld", chosen.grid[0], chosen.grid[1],
                 chosen.grid[2], chosen.block[0], chosen.block[1], chosen.block[2]);
    snprintf(selection->description, sizeof selection->description, "%s%s%s%s%s%s",
             chosen.number < 0 ? "no work" : chosen.config, chosen.number < 0 || chosen.config[0] ? ", " : "",
             launch, chosen.specialized ? "; specialized" : "",
             chosen.untuned ? "; untuned: compiled from PTX for this architecture" : "",
             chosen.rebuilt ? "; not the binary that was timed" : "");
    return 0;
}

static size_t gs_workspace(const int64_t *size) {
    (void)size;
    return M_has_workspace([|M_name[||]_workspace_size(M_size_list)|], 0);
}

static int gs_constants(void **values, const gs_datum *data) {
    (void)values, (void)data;
M_constants([|    GS_TRY(M_name[||]_set_[||]M_symbol[||](NULL, values[M_position], (size_t)data[M_position].count));
|])    return 0;
}

static int gs_call_library(gs_phases phases, void *stream, const int64_t *size, void **values, void *workspace,
                           size_t bytes) {
    (void)size, (void)workspace, (void)bytes;
M_prepares([|    if (phases != GS_PREPARE_AND_RUN)
        return (phases == GS_PREPARE ? M_name[||]_prepare : M_name[||]_launch_prepared)(M_call_arguments);
|])    return phases == GS_PREPARE ? 0 : M_name[||]_launch(M_call_arguments);
}

int M_entry[||](int count, char **words) {
    static const gs_program program = {
        .name = "M_public_name",
        .summary =M_summary([|
            M_line|]),
        .json =M_json([|
            M_line|]),
        .least_driver = M_least_driver,
        .open = gs_[||]M_host(host, cuda)_open,
        .timers = {M_timer, M_portable_timer},
        .flush = M_flush(true, false),
        .graph = M_graph(true, false),
        .size_names = {M_size_names},
        .first_size = {M_first_size},
        .size_count = M_size_count,
        .stride_count = M_stride_count,
        .needs_files = M_needs_files(true, false),
        .items = gs_items,
        .item_count = sizeof gs_items / sizeof *gs_items,
        .init = M_has_init([|gs_init_[||]M_name|], NULL),
        .reference = M_has_reference([|gs_reference_[||]M_name|], NULL),
        .describe = gs_describe,
        .select = gs_selected,
        .workspace_size = gs_workspace,
        .set_constants = gs_constants,
        .launch = gs_call_library,
        .strerror = M_name[||]_strerror,
    };
    return gs_main(&program, count, words);
}
