#include "compile/source.h"

#include "base/file.h"
#include "base/m4.h"

#include <string.h>

static json_t *macros_of(const json_t *unit) {
    json_t *macros = json_object();
    json_object_update(macros, json_object_get(unit, "parameters"));
    json_object_update(macros, json_object_get(unit, "defines"));
    return macros;
}

bool source_expand(const json_t *unit, const Scan *scan, const char *folder, Arena *arena,
                   const char **text, Strings *included, Error *error) {
    const char *source = json_text_at(unit, "source");
    *text = json_object_get(unit, "text") ? json_text_at(unit, "text") : scan->text;
    if (!text_ends_with(source, ".m4"))
        return true;
    SCOPED_JSON *macros = macros_of(unit);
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

const char *source_with_macros(const json_t *unit, const char *text, Arena *arena) {
    const json_t *parameters = json_object_get(unit, "parameters");
    const json_t *defines = json_object_get(unit, "defines");
    SCOPED_BUFFER(out);
    JSON_EACH_KEY(name, parameters)
        buffer_format(&out, "#define GRIDSMITH_%1$s %2$s\n#define %1$s GRIDSMITH_%1$s\n", name,
                      json_text_at(parameters, name));
    JSON_EACH_KEY(name, defines)
        buffer_format(&out, "#define %s %s\n", name, json_text_at(defines, name));
    if (strstr(text, "kernel_tuner")) /* under which a kernel for that tuner hides its defaults */
        buffer_put(&out, "#ifndef kernel_tuner\n#define kernel_tuner 1\n#endif\n");
    buffer_format(&out, "#line 1 %s\n%s\n\n", text_c_literal(arena, json_text_at(unit, "source")),
                  text);
    JSON_EACH_KEY(name, parameters) {
        buffer_put(&out, "#line 1 \"gridsmith\"\n");
        put_check(&out, name, json_text_at(parameters, name));
    }
    return buffer_finish(&out, arena);
}

const char *source_shielded_include(const json_t *unit, const char *path, Arena *arena) {
    const json_t *parameters = json_object_get(unit, "parameters");
    SCOPED_JSON *macros = json_object();
    SCOPED_BUFFER(out);
    json_object_update(macros, (json_t *)parameters);
    JSON_EACH_KEY(name, json_object_get(unit, "defines"))
        if (!strchr(name, '_') &&
            !text_equal(name, "NDEBUG")) /* a longer one may be meant for the header */
            json_object_set(macros, name, json_true());
    JSON_EACH_KEY(name, macros)
        buffer_format(&out, "#pragma push_macro(\"%1$s\")\n#undef %1$s\n", name);
    buffer_format(&out, "#include \"%s\"\n", path);
    JSON_EACH_KEY(name, macros)
        buffer_format(&out, "#pragma pop_macro(\"%s\")\n", name);
    return buffer_finish(&out, arena);
}
