#include "compile/source/source.h"

#include "base/file.h"
#include "base/m4.h"
#include "compile/source/tokens.h"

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
void source_put_checks(Buffer *out, const Unit *unit) {
    EACH(macro, unit->parameters)
        buffer_format(
            out,
            "#ifndef %1$s\n#define %1$s GRIDSMITH_%1$s\n#endif\n"
            "#undef GRIDSMITH_%1$s\n#define GRIDSMITH_%1$s 918273645\n#if %1$s + 0 != 918273645\n"
            "#error \"the source defines %1$s, which is a tuned parameter; put that definition "
            "under #ifndef %1$s\"\n"
            "#endif\n#undef GRIDSMITH_%1$s\n#define GRIDSMITH_%1$s %2$s\n",
            macro->name, macro->text);
}

void source_put_macros(Buffer *out, const Unit *unit) {
    EACH(macro, unit->parameters)
        buffer_format(out, "#define GRIDSMITH_%1$s %2$s\n#define %1$s GRIDSMITH_%1$s\n",
                      macro->name, macro->text);
    EACH(macro, unit->defines)
        buffer_format(out, "#define %s %s\n", macro->name, macro->text);
}

const char *source_with_macros(const Unit *unit, const char *text, Arena *arena) {
    SCOPED_BUFFER(out);
    source_put_macros(&out, unit);
    if (strstr(text, "kernel_tuner")) /* under which a kernel for that tuner hides its defaults */
        buffer_put(&out, "#ifndef kernel_tuner\n#define kernel_tuner 1\n#endif\n");
    buffer_format(&out, "#line 1 %s\n%s\n\n", text_c_literal(arena, unit->source), text);
    buffer_put(&out, "#line 1 \"gridsmith\"\n");
    source_put_checks(&out, unit);
    return buffer_finish(&out, arena);
}

/* A define with a long name may be meant for the header. */
static void put_hidden(Buffer *out, const Unit *unit, const char *pattern) {
    EACH(macro, unit->parameters)
        buffer_format(out, pattern, macro->name);
    EACH(macro, unit->defines)
        if (!strchr(macro->name, '_') && !text_equal(macro->name, "NDEBUG"))
            buffer_format(out, pattern, macro->name);
}

const char *source_shield(const Unit *unit, const Scan *scan, const char *text, const char **first,
                          Arena *arena) {
    SCOPED_BUFFER(out);
    Strings direct = {0};
    for (size_t number = 2, length; *text; number++, text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        const char *name = scan_included_by(arena_copy(arena, text, length), arena);
        bool is_foreign = name && strings_find(scan->foreign, name + 1) >= 0;
        if (!is_foreign) {
            buffer_format(&out, "%.*s\n", (int)length, text);
            continue;
        }
        strings_add(&direct, arena, name + 1);
        put_hidden(&out, unit, "#pragma push_macro(\"%1$s\")\n#undef %1$s\n");
        buffer_format(&out, "#line %zu\n#include %s%c\n", number - 1, name,
                      name[0] == '<' ? '>' : '"');
        put_hidden(&out, unit, "#pragma pop_macro(\"%s\")\n");
        const char *end = text + length;
        const char *rest = strstr(text, name) + strlen(name) + 1;
        buffer_format(&out, "#line %zu\n%.*s\n", number - 1, (int)GREATER(end - rest, 0), rest);
    }
    const char *shielded = buffer_finish(&out, arena);
    EACH(name, scan->foreign)
        if (strings_find(direct, *name) < 0)
            buffer_format(&out, "#if __has_include(<%1$s>)\n#include <%1$s>\n#endif\n", *name);
    *first = buffer_finish(&out, arena);
    return shielded;
}

/* NVRTC has no push_macro. The flag is for one shielded header that includes another. */
const char *source_shielded_include(const Unit *unit, const char *path, Arena *arena) {
    SCOPED_BUFFER(out);
    buffer_format(&out,
                  "#ifdef GRIDSMITH__SHIELD\n#include \"%s\"\n#else\n#define GRIDSMITH__SHIELD\n",
                  path);
    put_hidden(&out, unit, "#undef %s\n");
    buffer_format(&out, "#include \"%s\"\n#undef GRIDSMITH__SHIELD\n", path);
    source_put_macros(&out, unit);
    buffer_put(&out, "#endif\n");
    return buffer_finish(&out, arena);
}

const char *source_pragma_constants(const Unit *unit, const char *text, Arena *arena) {
    SCOPED_BUFFER(constants);
    Pairs macros = unit_macros(unit, arena);
    Strings named = {0};
    for (const char *at = text; (at = strstr(at, "pragma unroll"));)
        for (Token token; (token = token_next(&at)).length && *token.start != '\n';)
            strings_add(&named, arena, token_text(token, arena));
    EACH(macro, macros) {
        int64_t value = 0;
        if (strings_find(named, macro->name) >= 0 && text_to_integer(macro->text, &value))
            buffer_format(&constants, "constexpr auto %s = %ld;\n", macro->name, value);
    }
    return buffer_finish(&constants, arena);
}
