#include "model/unit.h"

const Schema as_compiler = CHOICE(((const char *const[]){"nvrtc", "nvcc", "host", "c", NULL}));
static const Schema as_blame =
    CHOICE(((const char *const[]){"none", "source", "time limit", "header", "machine", NULL}));

const Schema as_parameter_facts = RECORD(ParameterFacts,
    FIELD(ParameterFacts, is_restricted, &as_flag, OPTIONAL),
    FIELD(ParameterFacts, is_known, &as_flag, OPTIONAL),
    FIELD(ParameterFacts, align, &as_integer, OPTIONAL),
    FIELD(ParameterFacts, value, &as_integer, OPTIONAL),
    FIELD(ParameterFacts, bits, &as_integer, OPTIONAL));

static const Schema as_three = {FORM_ARRAY, 3 * sizeof(int64_t), .item = &as_integer};

static const Schema as_kernel_facts = RECORD(KernelFacts,
    FIELD(KernelFacts, name, &as_text),
    FIELD(KernelFacts, block, &as_three, OPTIONAL),
    FIELD(KernelFacts, least_blocks, &as_integer, OPTIONAL),
    FIELD(KernelFacts, grid, &as_three, OPTIONAL),
    FIELD(KernelFacts, coarsen, &as_integer, OPTIONAL),
    FIELD(KernelFacts, axis, &as_integer, OPTIONAL),
    FIELD(KernelFacts, unroll, &as_integer, OPTIONAL),
    FIELD(KernelFacts, has_shared, &as_flag, OPTIONAL),
    FIELD(KernelFacts, keeps_indices, &as_flag, OPTIONAL),
    FIELD(KernelFacts, parameters, LIST_OF(&as_parameter_facts)));

const Schema as_unit = RECORD(Unit,
    FIELD(Unit, source, &as_text),
    FIELD(Unit, parameters, &as_pairs, BRACKETS),
    FIELD(Unit, defines, &as_pairs, BRACKETS),
    FIELD(Unit, flags, &as_strings, OPTIONAL),
    FIELD(Unit, include, &as_strings),
    FIELD(Unit, libs, &as_strings, OPTIONAL),
    FIELD(Unit, uses_cuda, &as_flag, OPTIONAL),
    FIELD(Unit, kernels, &as_strings),
    FIELD(Unit, variables, &as_strings),
    FIELD(Unit, hosted, &as_flag, OPTIONAL),
    FIELD(Unit, arch, &as_text, OPTIONAL),
    FIELD(Unit, flaw, &as_text, OPTIONAL),
    FIELD(Unit, facts, LIST_OF(&as_kernel_facts), OPTIONAL),
    FIELD(Unit, compiler, &as_compiler, OPTIONAL),
    FIELD(Unit, target, &as_text, OPTIONAL),
    FIELD(Unit, text, &as_text, OPTIONAL),
    FIELD(Unit, builtin, &as_flag, OPTIONAL),
    FIELD(Unit, ptx, &as_flag, OPTIONAL),
    FIELD(Unit, probe, &as_flag, OPTIONAL),
    FIELD(Unit, types, &as_strings, OPTIONAL),
    FIELD(Unit, traced, &as_flag, OPTIONAL),
    FIELD(Unit, lean, &as_flag, OPTIONAL));

const Schema as_image =
    RECORD(Image,
    FIELD(Image, hash, &as_digest),
    FIELD(Image, names, &as_strings),
    FIELD(Image, is_ptx, &as_flag, OPTIONAL),
    FIELD(Image, device_code, &as_digest, OPTIONAL),
    FIELD(Image, hosted, &as_flag, OPTIONAL),
    FIELD(Image, stateless, &as_flag, OPTIONAL));

const Schema as_binary = RECORD(Binary,
    FIELD(Binary, image, &as_image, FLAT),
    FIELD(Binary, code, &as_digest, OPTIONAL),
    FIELD(Binary, instructions, &as_digest, OPTIONAL),
    FIELD(Binary, ptx, &as_digest, OPTIONAL),
    FIELD(Binary, blame, &as_blame, OPTIONAL),
    FIELD(Binary, extras, &as_pairs),
    FIELD(Binary, log, &as_text),
    FIELD(Binary, compile_ms, &as_measure));

Pairs unit_macros(const Unit *unit, Arena *arena) {
    Pairs macros = {0};
    pairs_merge(&macros, arena, unit->parameters);
    pairs_merge(&macros, arena, unit->defines);
    return macros;
}
