
/* M_name, from M_script. */
M_images([|M_has_constants([|
static const gs_constant M_own[||]_constants_[||]M_number[] = {
M_image_constants([|    {M_lowered, M_element, M_count, M_fill},
|])};
|])|])
static const gs_image M_own[||]_images[] = {
M_images([|    {M_binary, M_ptx, M_has_constants([|M_own[||]_constants_[||]M_number|], NULL), M_hosted(true, false)},
|])};
M_variants([|
/* M_comment */
static bool M_own[||]_plan_[||]M_number[||](const int64_t *size, const gs_gpu *gpu, gs_math *math, gs_plan *plan) {
    (void)size, (void)gpu, (void)math;
    if (!(M_accepts)M_limits)
        return false;
M_assignments([|    M_line
|])    return M_within_lengths[||]M_stride_limits([| &&
           M_line|]);
}
M_has_fixed([|
static bool M_own[||]_allows_[||]M_number[||](const int64_t *size, const gs_gpu *gpu, gs_math *math, void *const *given) {
    (void)size, (void)gpu, (void)math;
M_fixed([|    if (!gs_has_value((const char *)given[M_position] + M_offset, M_element, M_bits)) /* M_label */
        return false;
|])    return true;
}
|])
M_has_rule([|static int M_own[||]_rule_[||]M_number[||](const int64_t *size, uint64_t refusing) {
    (void)size, (void)refusing;
M_rule([|    M_line
|])}

|])static const gs_argument M_own[||]_arguments_[||]M_number[] = {
M_arguments([|    M_line
|])};

static const gs_step M_own[||]_steps_[||]M_number[] = {
M_steps([|    M_line
|])};
|])
static const gs_variant M_own[||]_variants[] = {
M_variants([|    {
        .config = M_config,
        .specialization = M_specialization,
        .preferred = M_preferred,
        .gpu = M_gpu,
        .arch = M_arch,
        .exact_arch = M_exact(true, false),
        .size = {M_size},
        .time_ms = M_time_ms,
        .rebuilt = M_rebuilt(true, false),
        .rank = M_rank,
        .is_reserve = M_reserve(true, false),
        .rule = M_has_rule([|M_own[||]_rule_[||]M_number|], NULL),
        .plan = M_own[||]_plan_[||]M_number,
        .allows = M_has_fixed([|M_own[||]_allows_[||]M_number|], NULL),
        .recipe = {M_own[||]_arguments_[||]M_number, M_argument_count, M_own[||]_steps_[||]M_number, M_step_count},
    },
|])};

static bool M_own[||]_is_empty(const int64_t *size) {
    (void)size;
    return M_emptiness;
}

static gs_state M_own[||]_state;

static const gs_library M_own = {
    .name = "M_name",
    .identity = "M_identity",
    .open = gs_[||]M_host(host, cuda)_open,
    .size_count = M_size_count,
    .stride_count = M_stride_count,
    .is_empty = M_own[||]_is_empty,
    .constant_count = M_constant_count,
    .images = M_own[||]_images,
    .image_count = sizeof M_own[||]_images / sizeof *M_own[||]_images,
    .variants = M_own[||]_variants,
    .variant_count = sizeof M_own[||]_variants / sizeof *M_own[||]_variants,
    .least_cuda = M_least_cuda,
    .state = &M_own[||]_state,
    .census = {M_census},
};

int M_name[||]_init(void) {
    gs_context *context = NULL;
    return gs_enter(&M_own, NULL, &context);
}

M_launchers([|int M_name[||]_[||]M_verb[||](M_launch_parameters) {
    const int64_t gs_size[] = {M_size_and_strides};
M_halves([|    if (!gs_real_fits(M_element, M_symbol))
        return GS_ERROR_VALUE;
    uint16_t M_symbol[||]_bits = (uint16_t)gs_bits_of_real(M_element, M_symbol);
|])    void *gs_given[] = {M_given};
    return gs_launch(&M_own, M_phases, stream, gs_size, gs_given, M_has_workspace([|workspace, bytes|], [|NULL, 0|]));
}
|])M_totals([|
size_t M_name[||]_count_[||]M_symbol[||](M_size_parameters) {
    gs_choice gs_chosen;
    int gs_status = gs_select(&M_own, (const int64_t[]){M_size_and_dense}, &gs_chosen, &(gs_match){0});
    return gs_status || gs_chosen.variant < 0 ? 0 : (size_t)gs_chosen.plan.counts[M_position];
}
|])M_has_workspace([|
size_t M_name[||]_workspace_size(M_size_parameters) {
    return gs_workspace_size(&M_own, (const int64_t[]){M_size_and_dense});
}
|])M_constants([|
int M_name[||]_set_[||]M_symbol[||](void *stream, const M_type *values, size_t count) {
    return gs_set_constant(&M_own, M_number, stream, values, count);
}
|])
static int M_own[||]_describe(const int64_t *size, M_name[||]_variant *out) {
    gs_choice choice;
    gs_match match = GS_BY_NAME;
    GS_TRY(gs_select(&M_own, size, &choice, &match));
    *out = (M_name[||]_variant){.number = choice.variant, .config = "", .gpu = ""};
    if (choice.variant < 0)
        return 0;
    const gs_variant *variant = &M_own[||]_variants[choice.variant];
    out->config = variant->config;
    out->specialized = variant->specialization[0] != '\0';
    out->gpu = variant->gpu;
    out->time_ms = variant->time_ms;
    out->same_gpu = match == GS_BY_NAME;
    out->untuned = match == GS_BY_PTX;
    out->rebuilt = variant->rebuilt;
    memcpy(out->size, variant->size, sizeof out->size);
    int step = 0;
    while (variant->recipe.steps[step].prepares)
        step++;
    memcpy(out->grid, choice.plan.shapes[step].grid, sizeof out->grid);
    memcpy(out->block, choice.plan.shapes[step].block, sizeof out->block);
    return 0;
}

int M_name[||]_select(M_select_parameters) {
    return M_own[||]_describe((const int64_t[]){M_size_and_dense}, M_selected);
}

int M_name[||]_release(void) {
    return gs_release(&M_own);
}

const char *M_name[||]_strerror(int status) {
    return gs_strerror(status);
}
