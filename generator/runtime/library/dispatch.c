/* Chooses the variant for a size, and launches it. Nothing here allocates or takes a lock, unless
 * GRIDSMITH_SIZES is set. */
#include "library.h"

#include <float.h>

enum { GS_WORKSPACE_ALIGN = 256 };

static bool gs_is_launchable(const gs_shape *shape, const gs_gpu *gpu) {
    const int64_t *grid = shape->grid;
    const int64_t *block = shape->block;
    return (uint64_t)grid[0] <= INT32_MAX && (uint64_t)(grid[1] | grid[2]) <= UINT16_MAX &&
           (uint64_t)block[0] - 1 < 1024 && (uint64_t)block[1] - 1 < 1024 &&
           (uint64_t)block[2] - 1 < 64 &&
           block[0] * block[1] * block[2] <= gpu->max_threads_per_block &&
           (uint64_t)shape->shared <= (uint64_t)gpu->max_shared_per_block;
}

GS_API bool gs_plan_variant(const gs_library *library, const gs_context *context, int variant,
                            const int64_t *size, gs_plan *plan) {
    gs_math math = {false};
    bool usable = context->variants[variant].match != GS_NOT_AT_ALL &&
                  library->variants[variant].plan(size, &context->gpu, &math, plan) && !math.failed;
    const gs_recipe *recipe = &library->variants[variant].recipe;
    for (int i = 0; usable && i < recipe->step_count; i++)
        usable = recipe->steps[i].enqueue == gs_enqueue_launcher ||
                 gs_is_launchable(&plan->shapes[i], &context->gpu);
    return usable;
}

/* The product of the ratios orders sizes as the sum of their absolute logarithms does. */
static double gs_distance(const int64_t *left, const int64_t *right, int count) {
    double distance = 1;
    for (int i = 0; i < count; i++)
        distance *= (double)gs_max(gs_max(left[i], right[i]), 1) /
                    (double)gs_max(gs_min(left[i], right[i]), 1);
    return distance;
}

static int gs_choose_plain(const gs_library *library, const gs_context *context,
                           const int64_t *size, gs_choice *choice) {
    gs_match best_match = GS_NOT_AT_ALL;
    double best_distance = 0;
    int planned = -1;
    for (int i = 0; i < library->size_count; i++)
        if (size[i] < 0)
            return GS_ERROR_SIZE;
    choice->variant = -1;
    choice->size = size;
    choice->phases = GS_PREPARE_AND_RUN;
    if (library->is_empty(size))
        return 0;
    for (uint64_t refusing = 0; context->rule >= 0;) {
        int member = library->variants[context->rule].rule(size, refusing);
        if (refusing >> member & 1)
            break;
        if (gs_plan_variant(library, context, planned = context->rule + member, size,
                            &choice->plan)) {
            choice->variant = planned;
            return 0;
        }
        refusing |= 1ULL << member;
    }
    for (int i = 0; i < library->variant_count; i++) {
        gs_match match = context->variants[i].match;
        if (library->variants[i].rank || library->variants[i].specialization[0] ||
            match > best_match || match == GS_NOT_AT_ALL)
            continue;
        const gs_variant *variant = &library->variants[i];
        double distance =
            variant->is_reserve ? DBL_MAX : gs_distance(size, variant->size, library->size_count);
        if ((match < best_match || distance < best_distance) &&
            gs_plan_variant(library, context, planned = i, size, &choice->plan)) {
            choice->variant = i;
            best_match = match;
            best_distance = distance;
        }
    }
    if (choice->variant >= 0 && planned != choice->variant)
        gs_plan_variant(library, context, choice->variant, size, &choice->plan);
    return choice->variant >= 0 ? 0 : GS_ERROR_SIZE;
}

static int gs_reason_for_refusal(const gs_library *library, const gs_context *context,
                                 const int64_t *size) {
    int64_t dense[GS_MAX_SIZES + GS_MAX_STRIDES] = {0};
    gs_choice choice;
    for (int i = 0; i < library->size_count + library->stride_count; i++)
        dense[i] = i < library->size_count ? size[i] : GS_DENSE;
    return gs_choose_plain(library, context, dense, &choice) ? GS_ERROR_SIZE : GS_ERROR_STRIDE;
}

/* The plain variants alone decide which calls are served. */
GS_API int gs_choose(const gs_library *library, const gs_context *context, const int64_t *size,
                     gs_choice *choice) {
    if (gs_choose_plain(library, context, size, choice) != 0)
        return gs_reason_for_refusal(library, context, size);
    int plain = choice->plain = choice->variant;
    if (plain < 0 || !library->variants[plain].preferred ||
        context->variants[plain].match == GS_BY_PTX)
        return 0;
    for (int i = plain; (i = library->variants[i].preferred);)
        if (gs_plan_variant(library, context, i, size, &choice->plan)) {
            choice->variant = i;
            return 0;
        }
    gs_plan_variant(library, context, plain, size, &choice->plan);
    return 0;
}

/* Sets where each scratch buffer starts, and gives the bytes of all. One that needs more than the
 * workspace's own alignment gets room to slide in. */
static size_t gs_lay_out(const gs_recipe *recipe, const gs_plan *plan, gs_address start,
                         gs_address *addresses) {
    size_t bytes = 0;
    for (int i = 0; i < recipe->argument_count; i++)
        if (recipe->arguments[i].kind == GS_SCRATCH) {
            size_t slack =
                (size_t)gs_max((int64_t)recipe->arguments[i].align - GS_WORKSPACE_ALIGN, 0);
            bytes = (bytes + GS_WORKSPACE_ALIGN - 1) / GS_WORKSPACE_ALIGN * GS_WORKSPACE_ALIGN;
            addresses[i] = start + bytes + (-(start + bytes) & slack);
            bytes += slack + (size_t)plan->counts[i] * gs_size_of(recipe->arguments[i].type);
        }
    return bytes;
}

typedef struct {
    gs_address start;
    gs_address end;
    uint64_t bit; /* of its position */
    const gs_argument *argument;
} gs_extent;

static bool gs_may_overlap(const gs_extent *left, const gs_extent *right) {
    if (left->argument->kind == GS_INPUT && right->argument->kind == GS_INPUT)
        return true;
    return left->start == right->start && left->end == right->end &&
           (left->argument->in_place & right->bit || right->argument->in_place & left->bit);
}

static int gs_check_overlap(const gs_call *call) {
    gs_extent extents[GS_MAX_ARGUMENTS];
    gs_extent *next = extents;
    for (int i = 0; i < call->recipe->argument_count; i++) {
        const gs_argument *argument = &call->recipe->arguments[i];
        if (!gs_kind_is(argument->kind, GS_IN_MEMORY) || !call->plan->counts[i])
            continue;
        __builtin_memcpy(&next->start, call->given[i], sizeof next->start);
        if (!next->start)
            continue;
        next->end = next->start + (gs_address)call->plan->counts[i] * gs_size_of(argument->type);
        next->bit = 1ULL << i;
        next->argument = argument;
        for (const gs_extent *other = extents; other < next; other++)
            if (other->start < next->end && next->start < other->end &&
                !gs_may_overlap(other, next))
                return GS_ERROR_OVERLAP;
        next++;
    }
    return 0;
}

static bool gs_lacks_constant(const gs_library *library, const gs_variant *variant) {
    for (int i = 0; i < library->constant_count; i++) {
        const gs_constant *constant = &library->images[variant->recipe.steps->image].constants[i];
        if (!constant->fill.kind && library->state->settings[i].count < constant->count)
            return true;
    }
    return false;
}

GS_API int gs_run(const gs_library *library, gs_context *context, const gs_choice *choice,
                  void *stream, void **given, void *workspace, size_t bytes) {
    gs_address scratch[GS_MAX_ARGUMENTS];
    const gs_variant *variant = &library->variants[choice->variant];
    gs_call call; /* with no initialiser, which would clear all of it for each launch */
    if (variant->allows && !variant->allows(choice->size, &context->gpu, &(gs_math){false}, given))
        return GS_ERROR_VALUE;
    if (gs_lacks_constant(library, variant))
        return GS_ERROR_UNSET;
    call.driver = &gs_api;
    call.recipe = &variant->recipe;
    call.plan = &choice->plan;
    call.kernels = context->variants[choice->variant].kernels;
    call.textures = &context->textures;
    call.given = given;
    if (gs_lay_out(call.recipe, call.plan, (uintptr_t)workspace, scratch) > (workspace ? bytes : 0))
        return GS_ERROR_WORKSPACE;
    for (int i = 0; i < call.recipe->argument_count; i++)
        if (call.recipe->arguments[i].kind == GS_SCRATCH)
            given[i] = &scratch[i];
    GS_TRY(gs_bind(&call));
    GS_TRY(gs_check_overlap(&call));
    return gs_enqueue_call(&call, stream, choice->phases);
}

/* A call in two parts keeps to the locked winner, so that both parts are of one variant. */
static int gs_launch_here(const gs_library *library, gs_phases phases, void *stream,
                          const int64_t *size, void **given, void *workspace, size_t bytes) {
    gs_context *context = NULL;
    gs_choice choice;
    GS_TRY(gs_enter(library, stream, &context));
    GS_TRY(gs_choose(library, context, size, &choice));
    choice.phases = phases;
    return choice.variant < 0 ? 0
           : phases != GS_PREPARE_AND_RUN
               ? gs_run(library, context, &choice, stream, given, workspace, bytes)
               : gs_learner_run(library, context, size, &choice, stream, given, workspace, bytes);
}

GS_API int gs_launch(const gs_library *library, gs_phases phases, void *stream, const int64_t *size,
                     void **given, void *workspace, size_t bytes) {
    gs_visit visit;
    if (phases & GS_RUN)
        gs_census_note(library, size);
    GS_TRY(gs_visit_stream(library, stream, &visit));
    return gs_leave(visit, gs_launch_here(library, phases, stream, size, given, workspace, bytes));
}

GS_API int gs_select(const gs_library *library, const int64_t *size, gs_choice *choice,
                     gs_match *match) {
    gs_context *context = NULL;
    GS_TRY(gs_enter(library, NULL, &context));
    GS_TRY(gs_choose(library, context, size, choice));
    if (choice->variant >= 0) {
        gs_learner_advise(library, context, size, choice);
        *match = context->variants[choice->variant].match;
    }
    return 0;
}

GS_API size_t gs_workspace_for(const gs_library *library, const gs_context *context,
                               const int64_t *size, const gs_choice *choice) {
    gs_address unused[GS_MAX_ARGUMENTS];
    gs_plan plan;
    size_t most = gs_lay_out(&library->variants[choice->variant].recipe, &choice->plan, 0, unused);
    for (int i = choice->plain + 1; i < library->variant_count && library->variants[i].rank; i++)
        if (gs_plan_variant(library, context, i, size, &plan))
            most = (size_t)gs_max(
                (int64_t)most, (int64_t)gs_lay_out(&library->variants[i].recipe, &plan, 0, unused));
    return most;
}

GS_API size_t gs_workspace_size(const gs_library *library, const int64_t *size) {
    gs_context *context = NULL;
    gs_choice choice;
    choice.variant = -1;
    bool has_work = gs_enter(library, NULL, &context) == 0 &&
                    gs_choose(library, context, size, &choice) == 0 && choice.variant >= 0;
    return has_work ? gs_workspace_for(library, context, size, &choice) : 0;
}
