/* A job as a Python function and a PyTorch operator. The fields of a struct are parameters of their
 * own, so that each has a type that both can name. */
#include "emit/views.h"
#include "runtime/call.h"

typedef struct {
    Arena *arena;
    Strings names;
    Strings typed;    /* "n: int" */
    Strings schema;   /* "SymInt n" */
    Strings operands; /* what the operator is given for each */
    Strings unsigned_positions;
    const char *first_array;
    Rows table;
    size_t written;
} Signature;

static const char *python_name(Arena *arena, const char *name) {
    static const char taken[] =
        "False None True and as assert async await break class continue def del elif else except "
        "finally for from global if import in is lambda nonlocal not or pass raise return try "
        "while with yield stream self describe";
    return strings_find(text_split(arena, taken, " "), name) >= 0 || name[0] == '_'
               ? arena_format(arena, "%s_", name)
               : name;
}

static const char *add_name(Signature *signature, const char *name, const char *type,
                            const char *schema_type) {
    Arena *arena = signature->arena;
    name = python_name(arena, name);
    while (strings_find(signature->names, name) >= 0)
        name = arena_format(arena, "%s_", name);
    strings_add(&signature->names, arena, name);
    strings_add(&signature->operands, arena, name);
    strings_add(&signature->typed, arena, arena_format(arena, "%s: %s", name, type));
    strings_add(&signature->schema, arena, arena_format(arena, "%s %s", schema_type, name));
    return name;
}

static void add_parameter(Signature *signature, const Argument *argument, const char *name,
                          size_t position, int64_t offset) {
    Arena *arena = signature->arena;
    const char *number = gs_is_real(argument->type)  ? "float"
                         : argument->type == GS_BOOL ? "bool"
                                                     : "int";
    const char *tensor = argument->kind == GS_INPUT
                             ? "Tensor"
                             : arena_format(arena, "Tensor(a%zu!)", signature->written++);
    bool is_array = argument_is(argument, GS_IN_MEMORY);
    name = add_name(signature, name, is_array ? "Array" : number, is_array ? tensor : number);
    size_t last = signature->names.count - 1;
    if (is_array && !signature->first_array)
        signature->first_array = name;
    if (!is_array && argument->type == GS_U64) {
        signature->operands.items[last] = arena_format(arena, "_operators.signed(%s)", name);
        strings_add(&signature->unsigned_positions, arena, arena_format(arena, "%zu", last));
    }
    add_line(arena, &signature->table, "{\"%s\", %s, %s, %zu, %ld},", name, c_kind(arena, argument),
             c_element(argument), position, offset);
}

bool view_python(View *view, size_t number, Macros *macros, Error *error) {
    Arena *arena = view->arena;
    const Job *job = view->job;
    Arguments own = plan_own_arguments(&view->shipment->variants.items[0].variant.plan);
    Signature signature = {arena};
    Rows constants = {0};
    size_t value_bytes = 0;
    EACH(name, job->size_names)
        add_name(&signature, *name, "int", "SymInt");
    EACH(argument, own) {
        size_t position = POSITION(argument, own);
        size_t constant = constants.count;
        EACH(member, argument->members)
            add_parameter(&signature, &member->argument,
                          arena_format(arena, "%s_%s", argument->name, member->argument.name),
                          position, (int64_t)value_bytes + member->offset);
        if (argument_is(argument, GS_PASSED) && !argument->members.count)
            add_parameter(&signature, argument, argument->name, position, (int64_t)value_bytes);
        value_bytes +=
            argument_is(argument, GS_PASSED)
                ? (argument->members.count ? argument_bytes(argument) + 15 : 16) / 16 * 16
                : 0;
        if (argument->kind == GS_CONSTANT)
            m4_add_row(arena, &constants, M4_TEXT("symbol", argument->c_name),
                       M4_NUMBER("constant", constant));
    }
    m4_define(
        arena, macros, M4_NUMBER("number", number),
        M4_TEXT("function", python_name(arena, job->name)),
        M4_TEXT("names", text_join(arena, signature.names, ", ")),
        M4_TEXT("operands", text_join(arena, signature.operands, ", ")),
        M4_TEXT("unsigned", text_join(arena, signature.unsigned_positions, ", ")),
        M4_TEXT("first_array", signature.first_array),
        M4_TEXT("typed", text_join(arena, signature.typed, ", ")),
        M4_TEXT("schema", text_join(arena, signature.schema, ", ")),
        M4_TEXT("sizes",
                text_join(arena, (Strings){signature.names.items, job->size_names.count}, " ")),
        M4_ROWS("table", signature.table), M4_ROWS("constants", constants));
    return value_bytes <= GS_MAX_COMPOSED_BYTES ||
           fail(error, ERROR_INPUT, "%s: --python takes at most %d bytes of scalars and structs",
                job->path, GS_MAX_COMPOSED_BYTES);
}
