#include "compile/batch/batch.h"

#include "compile/batch/partition.h"
#include "compile/source/slice.h"
#include "compile/source/source.h"

#include <string.h>

/* Each is a namespace and a file's name, so that every tool's log points at it. */
#define MEMBER "gs_variant_%zu_"
#define SHARED "gs_shared_part"

/* Keeps the defines that are meant for headers, or else the others. */
static Pairs defines_of(const Unit *unit, bool for_headers, Arena *arena) {
    Pairs kept = {0};
    EACH(macro, unit->defines)
        if (macro_steers_headers(macro->name) == for_headers)
            *LIST_ADD(arena, &kept) = *macro;
    return kept;
}

/* All that the members have in common. */
static Unit common_part(const Unit *unit, Arena *arena) {
    Unit common = *unit;
    common.parameters = (Pairs){0};
    common.facts = (KernelFactsList){0};
    common.kernels = common.variables = (Strings){0};
    common.defines = defines_of(unit, true, arena);
    return common;
}

Digest batch_family(const Unit *unit) {
    SCOPED_ARENA(arena);
    Unit common = common_part(unit, &arena);
    EACH(macro, unit->parameters)
        strings_add(&common.variables, &arena, macro->name);
    EACH(macro, unit->defines)
        strings_add(&common.variables, &arena, macro->name);
    return typed_digest(TYPED(as_unit, &common));
}

/* A name is looked up from inside the namespace, while the variant's macros still hold. */
static void put_handles(Buffer *out, size_t member, const char *space, const char *kind,
                        const char *take, Strings names, Strings *handles, Arena *arena) {
    for (size_t i = 0; i < names.count; i++) {
        buffer_format(out, "%s constexpr auto gs_%s_%zu() { return %s%s; }\n", space, kind, i, take,
                      names.items[i]);
        strings_add(
            handles, arena,
            arena_format(arena, "%s" MEMBER "::gs_%s_%zu()", take[0] ? "*" : "", member, kind, i));
    }
}

static void put_member(Buffer *out, size_t member, Unit unit, const Partition *parts, Unit *whole,
                       Arena *arena) {
    unit.defines = defines_of(&unit, false, arena);
    buffer_format(out,
                  "#define " PARTITION_FILE " \"" MEMBER "\"\n#line 1 " PARTITION_FILE
                  "\nnamespace " MEMBER " {\n",
                  member, member);
    if (unit.compiler == COMPILER_NVCC)
        buffer_put(out, source_pragma_constants(&unit, parts->own, arena));
    source_put_macros(out, &unit);
    buffer_put(out, parts->own);
    source_put_checks(out, &unit);
    const char *space = unit.hosted ? "" : "__host__ __device__";
    put_handles(out, member, space, "kernel", "", unit.kernels, &whole->kernels, arena);
    put_handles(out, member, space, "variable", "&", unit.variables, &whole->variables, arena);
    buffer_format(out, "}\n%s#undef " PARTITION_FILE "\n", parts->undo);
    EACH(macro, unit.parameters)
        buffer_format(out, "#undef %1$s\n#undef GRIDSMITH_%1$s\n", macro->name);
    EACH(macro, unit.defines)
        buffer_format(out, "#undef %s\n", macro->name);
}

bool batch_combine(Units members, Strings texts, Unit *whole, Arena *arena) {
    SCOPED_BUFFER(text);
    Partition first = {0};
    Partition parts = {0};
    *whole = common_part(members.items, arena);
    for (size_t i = 0; i < members.count; i++) {
        const Unit *member = &members.items[i];
        bool is_repeat = i && text_equal(texts.items[i], texts.items[i - 1]) &&
                         digest_equal(slice_roots(member), slice_roots(member - 1));
        if (!is_repeat &&
            !partition_source(member, slice_source(member, texts.items[i], SLICE_FUNCTIONS, arena),
                              &parts, arena))
            return false;
        if (i == 0)
            buffer_format(&text, "#line 1 \"" SHARED "\"\n%s", (first = parts).shared);
        if (!text_equal(parts.shared, first.shared))
            return false;
        put_member(&text, i, members.items[i], &parts, whole, arena);
    }
    whole->text = buffer_finish(&text, arena);
    whole->flags = (Strings){0};
    strings_extend(&whole->flags, arena, members.items[0].flags);
    strings_add(&whole->flags, arena, "-w"); /* so that the log points only at errors */
    return true;
}

Strings batch_names(Units members, size_t member, Strings names, Arena *arena) {
    size_t kernel = 0;
    size_t variable = 0;
    Strings own = {0};
    for (size_t i = 0; i < members.count; i++) {
        kernel += i < member ? members.items[i].kernels.count : 0;
        variable +=
            members.items[i].kernels.count + (i < member ? members.items[i].variables.count : 0);
    }
    strings_extend(&own, arena,
                   (Strings){names.items + kernel, members.items[member].kernels.count});
    strings_extend(&own, arena,
                   (Strings){names.items + variable, members.items[member].variables.count});
    return own;
}

bool batch_log_blames(const char *log, size_t member) {
    SCOPED_ARENA(arena);
    return strstr(log, arena_format(&arena, MEMBER, member)) != NULL;
}

bool batch_log_blames_all(const char *log) {
    return strstr(log, SHARED) && !strstr(log, "gs_variant_");
}
