#include "compile/signature.h"

#include "base/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* GS_SPACE is where it runs: on the device for kernels, and on the host for launchers. */
static const char probe_text[] =
    "template <int, int, int, class> struct gs_parameter;\n"
    "template <class gs_T> GS_SPACE const char *gs_spell() { return __PRETTY_FUNCTION__; }\n"
    "template <int gs_K, int gs_I> GS_SPACE void gs_list(const char **out, void (*)()) {\n"
    "    *out = gs_spell<gs_parameter<gs_K, gs_I, 0, void>>();\n"
    "}\n"
    "template <int gs_K, int gs_I, class gs_T, class... gs_Rest>\n"
    "GS_SPACE void gs_list(const char **out, void (*)(gs_T, gs_Rest...)) {\n"
    "    *out = gs_spell<gs_parameter<gs_K, gs_I, sizeof(gs_T), gs_T>>();\n"
    "    gs_list<gs_K, gs_I + 1>(out + 1, (void (*)(gs_Rest...))0);\n"
    "}\n"
    "template <class gs_R, class... gs_T>\n"
    "GS_SPACE void (*gs_plain(gs_R (*)(gs_T...)))(gs_T...) { return 0; }\n";

const char *signature_probe(const Unit *unit, Arena *arena) {
    SCOPED_BUFFER(text);
    buffer_format(
        &text,
        "#define GS_SPACE %s\n%sextern \"C\" __attribute__((visibility(\"default\"))) %s void "
        "gs_probe(const char **gs_out) {\n",
        unit->hosted ? "" : "__device__", probe_text, unit->hosted ? "" : "__global__");
    EACH(kernel, unit->kernels)
        buffer_format(&text,
                      "    gs_list<%1$zu, 0>(gs_out + 256 * %1$zu, decltype(gs_plain(%2$s))());\n",
                      POSITION(kernel, unit->kernels), *kernel);
    EACH(type, unit->types)
        buffer_format(&text,
                      "    gs_out[256 * %1$zu + %2$zu] = "
                      "gs_spell<gs_parameter<%1$zu, %2$zu, sizeof(%3$s), %3$s>>();\n",
                      unit->kernels.count, POSITION(type, unit->types), *type);
    buffer_put(&text, "}\n");
    return buffer_finish(&text, arena);
}

Variant signature_probes(const Variant *variant) {
    Variant probe = {variant->config, variant->plan};
    schema_own(&as_units, &probe.plan.units, &probe.arena);
    EACH(unit, probe.plan.units)
        unit->probe = true;
    return probe;
}

/* The binary holds "gs_parameter<0, 1, 8, const float *>]" for the second of the first kernel. */
static bool find_formal(const Buffer *binary, size_t kernel, size_t position, Formal *formal,
                        Arena *arena) {
    const char *start = arena_format(arena, "gs_parameter<%zu, %zu, ", kernel, position);
    const char *at = memmem(binary->data, binary->size, start, strlen(start));
    char *type = NULL;
    if (!at || !strrchr(at, '>'))
        return false;
    formal->bytes = strtoul(at + strlen(start), &type, 10);
    type += strspn(type, ", ");
    formal->type = arena_copy(arena, type, (size_t)GREATER(strrchr(at, '>') - type, 0));
    return true;
}

Formals signature_read(const Buffer *binary, size_t kernel, Arena *arena) {
    Formals formals = {0};
    for (Formal next; find_formal(binary, kernel, formals.count, &next, arena) && next.bytes;)
        *LIST_ADD(arena, &formals) = next;
    return formals;
}

/* The element type that a C++ type is made of, or GS_TYPE_COUNT if it is not a plain one. */
static gs_type element_of(const char *type, Arena *arena) {
    static const struct {
        const char *word;
        gs_type type;
    } words[] = {
        {"bfloat16", GS_BF16}, {"gs_bf16", GS_BF16}, {"bfloat16_t", GS_BF16}, {"e4m3", GS_E4M3},
        {"e5m2", GS_E5M2},     {"gs_fp16", GS_F16},  {"half", GS_F16},        {"half_t", GS_F16},
        {"float", GS_F32},     {"double", GS_F64},   {"bool", GS_BOOL},       {"char", GS_I8},
        {"short", GS_I16},     {"longlong", GS_I64}, {"long", GS_I64},        {"int", GS_I32},
        {"unsigned", GS_I32},
    };
    Strings parts = text_split(arena, type, " *<>:,");
    for (size_t i = 0; i < COUNT_OF(words) &&
                       (!strchr(type, '<') || strstr(type, "gs_half<") || strstr(type, "complex<"));
         i++)
        EACH(part, parts) {
            const char *word = strstr(*part, words[i].word);
            size_t before = word ? (size_t)(word - *part) : 0;
            if (word &&
                strlen(word) - strlen(words[i].word) <=
                    (strchr("234", word[strlen(word) - 1]) != NULL) &&
                (before == 0 || word[-1] == '_' || (before == 1 && word[-1] == 'u')) &&
                !text_equal(*part, "gs_half"))
                return words[i].type;
        }
    return GS_TYPE_COUNT;
}

/* A sign changes nothing that a kernel could not mean. Nor does moving data in vectors or bytes. */
static bool could_be_meant(const Argument *argument, const char *type, Arena *arena) {
    gs_type taken = element_of(type, arena);
    gs_type given = gs_part_of(argument->type);
    bool is_pointer = strchr(type, '*') != NULL;
    if (argument->members.count || argument_is(argument, GS_COMPOSED))
        return !is_pointer;
    if (is_pointer != argument_is(argument, GS_IN_MEMORY))
        return !is_pointer && taken == GS_TYPE_COUNT;
    size_t length = strcspn(type, "*");
    while (length && type[length - 1] == ' ')
        length--;
    bool is_vector =
        length && strchr("234", type[length - 1]) && taken != GS_E4M3 && taken != GS_E5M2;
    if (taken == GS_TYPE_COUNT || taken == given ||
        (is_pointer && (taken == GS_I8 ||
                        (is_vector && length >= 4 && type[length - 1] == '4' && taken != GS_F64))))
        return true;
    bool holds_bits = is_pointer && !element_types[given].c_type && !gs_is_real(taken);
    return holds_bits || (argument->kind == GS_SCRATCH && gs_size_of(given) == 1) ||
           (!gs_is_real(taken) && !gs_is_real(given) && gs_size_of(taken) == gs_size_of(given));
}

static bool check_type(const Argument *argument, size_t position, const char *kernel,
                       const char *type, Arena *arena, Error *error) {
    return argument->checking.reinterpret || could_be_meant(argument, type, arena) ||
           fail(error, ERROR_INPUT,
                "the argument '%s' is %s %s of %s, but parameter %zu of %s is '%s'; make `args` "
                "match the kernel, or give the argument {reinterpret = true} if that is meant",
                argument->name, argument->kind <= GS_INOUT ? "an" : "a",
                argument->kind == GS_DERIVED ? "value" : gs_kind_name(argument->kind),
                gs_type_name(argument->type), position + 1, kernel, type);
}

static bool check_step(const Plan *plan, const Step *step, const Buffer *binary, Arena *arena,
                       Error *error) {
    Formal formal;
    size_t count = 0;
    for (; find_formal(binary, step->kernel, count, &formal, arena) && formal.bytes; count++)
        if (count < step->arguments.count &&
            !(step_fits_parameter(plan, step, count, formal.bytes, error) &&
              check_type(&plan->arguments.items[step->arguments.items[count]], count,
                         step_name(plan, step), formal.type, arena, error)))
            return false;
    Formal stream;
    if (step->kind == STEP_LAUNCHER &&
        find_formal(binary, step->kernel, count - 1, &stream, arena) &&
        !strstr(stream.type, "CUstream_st") && !text_starts_with(stream.type, "void"))
        return fail(error, ERROR_INPUT,
                    "the last parameter of %s is '%s', but a launcher's must be a cudaStream_t",
                    step_name(plan, step), stream.type);
    return !find_formal(binary, step->kernel, count, &formal, arena) ||
           step_fits_count(plan, step, count, error);
}

bool signature_check(const Variant *probe, const Job *job, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(binary);
    if (variant_failure(probe))
        return true;
    EACH(step, probe->plan.steps)
        if (!file_read(
                job_cache_path(job, &arena, probe->builds.items[step->unit]->binary.image.hash),
                &binary, error) ||
            !check_step(&probe->plan, step, &binary, &arena, error))
            return false;
    return true;
}
