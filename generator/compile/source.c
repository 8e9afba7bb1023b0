#include "compile/source.h"

#include "base/file.h"
#include "base/m4.h"

#include <string.h>

bool source_expand(const Unit *unit, const Scan *scan, const char *folder, Arena *arena,
                   const char **text, Strings *included, Error *error) {
    const char *source = unit->source;
    *text = unit->text ? unit->text : scan->text;
    if (!text_ends_with(source, ".m4"))
        return true;
    Pairs values = unit_macros(unit, arena);
    Macros macros = {0};
    EACH(value, values)
        m4_define(arena, &macros, M4_TEXT(value->name, value->text));
    const char *beside = path_folder(arena, source);
    Strings read = {0};
    bool expanded = m4_expand(&(Template){*text, "gs_", macros, path_join(arena, folder, beside)},
                              arena, text, &read, error);
    for (size_t i = 0; i < read.count; i++)
        strings_add(included, arena, path_join(arena, beside, read.items[i]));
    return expanded || fail_within(error, "%s: ", source);
}

/* A parameter's macro names another, which holds the value. If changing that one afterwards does
 * not change the parameter, the source has replaced it, and every variant would be the same. */
static void put_check(Buffer *out, const char *name, const char *value) {
    buffer_format(
        out,
        "#undef GRIDSMITH_%1$s\n#define GRIDSMITH_%1$s 918273645\n#if %1$s + 0 != 918273645\n"
        "#error \"the source defines %1$s, which is a tuned parameter; put that definition under "
        "#ifndef %1$s\"\n"
        "#endif\n#undef GRIDSMITH_%1$s\n#define GRIDSMITH_%1$s %2$s\n",
        name, value);
}

static void put_macros(Buffer *out, const Unit *unit) {
    EACH(macro, unit->parameters)
        buffer_format(out, "#define GRIDSMITH_%1$s %2$s\n#define %1$s GRIDSMITH_%1$s\n",
                      macro->name, macro->text);
    EACH(macro, unit->defines)
        buffer_format(out, "#define %s %s\n", macro->name, macro->text);
}

const char *source_with_macros(const Unit *unit, const char *text, Arena *arena) {
    SCOPED_BUFFER(out);
    put_macros(&out, unit);
    if (strstr(text, "kernel_tuner")) /* under which a kernel for that tuner hides its defaults */
        buffer_put(&out, "#ifndef kernel_tuner\n#define kernel_tuner 1\n#endif\n");
    buffer_format(&out, "#line 1 %s\n%s\n\n", text_c_literal(arena, unit->source), text);
    EACH(macro, unit->parameters) {
        buffer_put(&out, "#line 1 \"gridsmith\"\n");
        put_check(&out, macro->name, macro->text);
    }
    return buffer_finish(&out, arena);
}

/* NVRTC has no push_macro. The flag is for one shielded header that includes another. */
const char *source_shielded_include(const Unit *unit, const char *path, Arena *arena) {
    SCOPED_BUFFER(out);
    buffer_format(&out,
                  "#ifdef GRIDSMITH__SHIELD\n#include \"%s\"\n#else\n#define GRIDSMITH__SHIELD\n",
                  path);
    EACH(macro, unit->parameters)
        buffer_format(&out, "#undef %s\n", macro->name);
    EACH(macro, unit->defines)
        if (!strchr(macro->name, '_') &&
            !text_equal(macro->name, "NDEBUG")) /* others may be meant for the header */
            buffer_format(&out, "#undef %s\n", macro->name);
    buffer_format(&out, "#include \"%s\"\n#undef GRIDSMITH__SHIELD\n", path);
    put_macros(&out, unit);
    buffer_put(&out, "#endif\n");
    return buffer_finish(&out, arena);
}

const char *source_pragma_constants(const Unit *unit, const char *text, Arena *arena) {
    SCOPED_BUFFER(constants);
    Pairs macros = unit_macros(unit, arena);
    Strings named = {0};
    for (const char *at = text; (at = strstr(at, "pragma unroll")); at++)
        strings_extend(
            &named, arena,
            text_split(arena, arena_copy(arena, at, strcspn(at, "\n")), " \t()?:+-*/%<>=!&|,"));
    EACH(macro, macros) {
        int64_t value = 0;
        if (strings_find(named, macro->name) >= 0 && text_to_integer(macro->text, &value))
            buffer_format(&constants, "constexpr auto %s = %ld;\n", macro->name, value);
    }
    return buffer_finish(&constants, arena);
}
