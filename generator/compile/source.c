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

static void put_macros(Buffer *out, const json_t *unit) {
    const json_t *parameters = json_object_get(unit, "parameters");
    const json_t *defines = json_object_get(unit, "defines");
    JSON_EACH_KEY(name, parameters)
        buffer_format(out, "#define GRIDSMITH_%1$s %2$s\n#define %1$s GRIDSMITH_%1$s\n", name,
                      json_text_at(parameters, name));
    JSON_EACH_KEY(name, defines)
        buffer_format(out, "#define %s %s\n", name, json_text_at(defines, name));
}

const char *source_with_macros(const json_t *unit, const char *text, Arena *arena) {
    const json_t *parameters = json_object_get(unit, "parameters");
    SCOPED_BUFFER(out);
    put_macros(&out, unit);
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

/* NVRTC has no push_macro. The flag is for one shielded header that includes another. */
const char *source_shielded_include(const json_t *unit, const char *path, Arena *arena) {
    SCOPED_BUFFER(out);
    buffer_format(&out,
                  "#ifdef GRIDSMITH__SHIELD\n#include \"%s\"\n#else\n#define GRIDSMITH__SHIELD\n",
                  path);
    JSON_EACH_KEY(name, json_object_get(unit, "parameters"))
        buffer_format(&out, "#undef %s\n", name);
    JSON_EACH_KEY(name, json_object_get(unit, "defines"))
        if (!strchr(name, '_') &&
            !text_equal(name, "NDEBUG")) /* others may be meant for the header */
            buffer_format(&out, "#undef %s\n", name);
    buffer_format(&out, "#include \"%s\"\n#undef GRIDSMITH__SHIELD\n", path);
    put_macros(&out, unit);
    buffer_put(&out, "#endif\n");
    return buffer_finish(&out, arena);
}
