/* M_name: the tuned variants. Made by Gridsmith from M_script; edits will be lost. */
#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif
#define GS_PRIVATE

#include "M_name.h"

#include "runtime/M_adaptive(adaptive, fixed).c"
#include "runtime/call.c"
#include "runtime/context.c"
#include "runtime/dispatch.c"
#include "runtime/driver_[||]M_host(host, cuda).c"
#include "runtime/fill.c"
#include "runtime/launch.c"

#include "M_name[||]_images.h"
M_images([|M_has_constants([|
static const gs_constant gs_constants_[||]M_number[] = {
M_image_constants([|    {M_lowered, M_element, M_count, M_fill},
|])};
|])|])
static const gs_image gs_images[] = {
M_images([|    {M_binary, M_ptx, M_has_constants([|gs_constants_[||]M_number|], NULL)},
|])};
M_variants([|
/* M_comment */
static bool gs_plan_[||]M_number[||](const int64_t *size, const gs_gpu *gpu, gs_math *math, gs_plan *plan) {
    (void)size, (void)gpu, (void)math;
    if (!(M_accepts))
        return false;
M_assignments([|    M_line
|])    return true;
}

static const gs_argument gs_arguments_[||]M_number[] = {
M_described([|    M_line
|])};

static const gs_step gs_steps_[||]M_number[] = {
M_described_steps([|    M_line
|])};
|])
static const gs_variant gs_variants[] = {
M_variants([|    {
        .config = M_config,
        .gpu = M_gpu,
        .arch = M_arch,
        .exact_arch = M_exact(true, false),
        .size = {M_size},
        .time_ms = M_time_ms,
        .rebuilt = M_rebuilt(true, false),
        .rank = M_rank,
        .plan = gs_plan_[||]M_number,
        .recipe = {gs_arguments_[||]M_number, M_argument_count, gs_steps_[||]M_number, M_step_count},
    },
|])};

static const gs_library gs_this = {
    .name = "M_name",
    .identity = "M_identity",
    .open = gs_[||]M_host(host, cuda)_open,
    .size_count = M_size_count,
    .constant_count = M_constant_count,
    .images = gs_images,
    .image_count = sizeof gs_images / sizeof *gs_images,
    .variants = gs_variants,
    .variant_count = sizeof gs_variants / sizeof *gs_variants,
};

int M_name[||]_init(void) {
    gs_context *context = NULL;
    return gs_enter(&gs_this, NULL, &context);
}

M_launchers([|int M_name[||]_[||]M_verb[||](M_launch_parameters) {
    const int64_t gs_size[] = {M_size_values};
M_halves([|    uint16_t M_symbol[||]_bits = (uint16_t)gs_bits_of_real(M_element, M_symbol);
|])    void *gs_given[] = {M_given};
    return gs_launch(&gs_this, M_phases, stream, gs_size, gs_given, M_has_workspace([|workspace, bytes|], [|NULL, 0|]));
}
|])M_totals([|
size_t M_name[||]_count_[||]M_symbol[||](M_size_parameters) {
    gs_choice gs_chosen;
    int gs_status = gs_select(&gs_this, (const int64_t[]){M_size_values}, &gs_chosen, &(gs_match){0});
    return gs_status || gs_chosen.variant < 0 ? 0 : (size_t)gs_chosen.plan.counts[M_position];
}
|])M_has_workspace([|
size_t M_name[||]_workspace_size(M_size_parameters) {
    return gs_workspace_size(&gs_this, (const int64_t[]){M_size_values});
}
|])M_constants([|
int M_name[||]_set_[||]M_symbol[||](void *stream, const M_type *values, size_t count) {
    return gs_set_constant(&gs_this, M_number, stream, values, count);
}
|])
static int gs_describe(const int64_t *size, M_name[||]_variant *out) {
    gs_choice choice;
    gs_match match = GS_BY_NAME;
    GS_TRY(gs_select(&gs_this, size, &choice, &match));
    *out = (M_name[||]_variant){.number = choice.variant, .config = "", .gpu = ""};
    if (choice.variant < 0)
        return 0;
    const gs_variant *variant = &gs_variants[choice.variant];
    out->config = variant->config;
    out->gpu = variant->gpu;
    out->time_ms = variant->time_ms;
    out->same_gpu = match == GS_BY_NAME;
    out->untuned = match == GS_BY_PTX;
    out->rebuilt = variant->rebuilt;
    memcpy(out->size, variant->size, sizeof out->size);
    memcpy(out->grid, choice.plan.shapes[0].grid, sizeof out->grid);
    memcpy(out->block, choice.plan.shapes[0].block, sizeof out->block);
    return 0;
}

int M_name[||]_select(M_select_parameters) {
    return gs_describe((const int64_t[]){M_size_values}, M_selected);
}

int M_name[||]_release(void) {
    return gs_release(&gs_this);
}

const char *M_name[||]_strerror(int status) {
    return gs_strerror(status);
}
