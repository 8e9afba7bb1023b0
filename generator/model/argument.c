#include "model/argument.h"

#include <string.h>

#define NAME(symbol, name, ...) name,
#define ELEMENT_TYPE(symbol, name, bytes, number, fraction, npy, c_type, rel, abs)                 \
    {"GS_" #symbol, c_type, {rel, abs}},

const ElementType element_types[] = {GS_TYPES(ELEMENT_TYPE)};
const Schema as_element_type = CHOICE(((const char *const[]){GS_TYPES(NAME) NULL}));
static const Schema as_kind = CHOICE(((const char *const[]){GS_KINDS(NAME) NULL}));
static const Schema as_fill_kind =
    CHOICE(((const char *const[]){"none", "number", "random", "iota", "data", NULL}));

static bool is_random(const void *fill) {
    return ((const Fill *)fill)->kind == GS_FILL_RANDOM;
}

static bool has_low(const void *fill) {
    return ((const Fill *)fill)->kind == GS_FILL_NUMBER || is_random(fill);
}

static bool is_checked(const void *argument) {
    return argument_is(argument, GS_CHECKED);
}

const Schema as_fill =
    RECORD(Fill,
    FIELD(Fill, kind, &as_fill_kind),
    FIELD(Fill, low, &as_expression, .applies = has_low),
    FIELD(Fill, high, &as_expression, .applies = is_random),
    FIELD(Fill, seed, &as_integer, .applies = is_random),
    FIELD(Fill, digest, &as_digest, OPTIONAL),
    FIELD(Fill, file, &as_text, OPTIONAL),
    FIELD(Fill, is_captured, &as_flag, OPTIONAL));

static const Schema as_comparison =
    CHOICE(((const char *const[]){"elements", "norm", "unordered", "total", "function", NULL}));

static const Schema as_rule =
    RECORD(gs_rule,
    FIELD(gs_rule, rel, &as_real),
    FIELD(gs_rule, abs, &as_real),
    FIELD(gs_rule, outliers, &as_real, OPTIONAL),
    FIELD(gs_rule, comparison, &as_comparison, OPTIONAL),
    FIELD(gs_rule, scales_abs, &as_flag, OPTIONAL));

const Schema as_checking =
    RECORD(Checking,
    FIELD(Checking, any_data, &as_flag, OPTIONAL),
    FIELD(Checking, uniform, &as_flag, OPTIONAL),
    FIELD(Checking, reinterpret, &as_flag, OPTIONAL),
    FIELD(Checking, fixed, &as_flag, OPTIONAL),
    FIELD(Checking, in_place, &as_strings, OPTIONAL),
    FIELD(Checking, also, LIST_OF(&as_expression), OPTIONAL));

const Schema as_function =
    RECORD(Function,
    FIELD(Function, source, &as_text),
    FIELD(Function, name, &as_text),
    FIELD(Function, include, &as_strings, OPTIONAL),
    FIELD(Function, flags, &as_strings, OPTIONAL),
    FIELD(Function, libs, &as_strings, OPTIONAL),
    FIELD(Function, parameters, &as_pairs, OPTIONAL),
    FIELD(Function, device, &as_flag, OPTIONAL),
    FIELD(Function, python, &as_flag, OPTIONAL));

static const Schema as_dimension = RECORD(Dimension,
    FIELD(Dimension, extent, &as_expression),
    FIELD(Dimension, stride, &as_expression));

const Schema as_shape = {FORM_LIST, sizeof(Shape), .item = &as_dimension};

static const Schema as_member =
    RECORD(Member,
    FIELD(Member, argument, &as_argument, FLAT),
    FIELD(Member, offset, &as_integer));

const Schema as_argument = RECORD(Argument,
    FIELD(Argument, name, &as_text),
    FIELD(Argument, c_name, &as_text),
    NAMED_FIELD("role", Argument, kind, &as_kind),
    FIELD(Argument, type, &as_element_type),
    FIELD(Argument, count, &as_expression),
    FIELD(Argument, shape, &as_shape, OPTIONAL),
    FIELD(Argument, strided, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Argument, optional, &as_flag, OPTIONAL),
    FIELD(Argument, absent, &as_flag, OPTIONAL),
    FIELD(Argument, zeroed, &as_flag, OPTIONAL),
    FIELD(Argument, align, &as_integer, OPTIONAL),
    FIELD(Argument, fill, &as_fill, OPTIONAL),
    FIELD(Argument, rule, &as_rule, FLAT, is_checked),
    FIELD(Argument, judge, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Argument, parts, LIST_OF(&as_integer), OPTIONAL),
    FIELD(Argument, numbers, LIST_OF(&as_expression), OPTIONAL),
    FIELD(Argument, is_part, &as_flag, OPTIONAL),
    NAMED_FIELD("fields", Argument, members, LIST_OF(&as_member), OPTIONAL),
    NAMED_FIELD("inline", Argument, in_step, &as_flag, OPTIONAL),
    FIELD(Argument, checking, &as_checking, FLAT));

gs_fill fill_rule(const Fill *fill) {
    return (gs_fill){fill->kind, (gs_bits)fill->low.number, (gs_bits)fill->high.number,
                     (uint64_t)fill->seed};
}

gs_layout argument_layout(const Argument *argument) {
    gs_layout layout = {0};
    EACH(axis, argument->shape) {
        layout.extents[layout.rank] = axis->extent.number;
        layout.strides[layout.rank++] = axis->stride.number;
    }
    return layout;
}

size_t argument_bytes(const Argument *argument) {
    return (size_t)argument->count.number * gs_size_of(argument->type);
}

size_t argument_parts(const Argument *argument) {
    return (size_t)argument->count.number * gs_parts_in(argument->type);
}

void *argument_value(const Argument *argument, Arena *arena) {
    char *value = arena_new(arena, argument_bytes(argument) + sizeof(int64_t), 1);
    memcpy(value, &argument->fill.low.number, sizeof(int64_t));
    EACH(member, argument->members)
        memcpy(value + member->offset, argument_value(&member->argument, arena),
               argument_bytes(&member->argument));
    return value;
}

void *argument_c_value(const Argument *argument, Arena *arena) {
    if (!argument_is_narrow(argument))
        return argument_value(argument, arena);
    gs_bits both = gs_with_float(argument->type, fill_rule(&argument->fill).low);
    return arena_copy(arena, &both, sizeof both);
}

const char *argument_c_type(const Argument *argument, bool is_member) {
    const char *own = element_types[argument->type].c_type;
    return own         ? own
           : is_member ? (gs_size_of(argument->type) == 1 ? "uint8_t" : "uint16_t")
           : argument_is(argument, GS_BY_VALUE) ? "float"
                                                : "void";
}
