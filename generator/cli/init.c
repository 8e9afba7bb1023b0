#include "base/embedded.h"
#include "base/file.h"
#include "cli/project.h"
#include "compile/scan.h"

#include <stdio.h>
#include <string.h>

/* The way from a folder to a file. */
static const char *relative_path(Arena *arena, const char *folder, const char *file) {
    Strings from = text_split(arena, scan_tidy_path(arena, path_absolute(arena, folder)), "/");
    Strings to = text_split(arena, scan_tidy_path(arena, path_absolute(arena, file)), "/");
    Strings way = {0};
    size_t shared = 0;
    while (shared < LESSER(from.count, to.count) &&
           text_equal(from.items[shared], to.items[shared]))
        shared++;
    for (size_t i = shared; i < from.count; i++)
        strings_add(&way, arena, "..");
    strings_extend(&way, arena, (Strings){to.items + shared, to.count - shared});
    return way.count ? text_join(arena, way, "/") : ".";
}

static json_t *translate(const Options *options, const char *input, const char *output,
                         Arena *arena, Error *error) {
    SCOPED_BUFFER(text);
    bool is_t1 = text_ends_with(input, ".json");
    if (!file_read_text(input, &text, error))
        return NULL;
    json_t *contents = is_t1 ? json_parse_text(text.data, input, error) : json_from_text(text.data);
    if (!contents)
        return NULL;
    json_t *arguments = json_pack(
        "[o{so so so ss*}]", contents, "path", json_from_text(input), "script",
        json_from_text(output), "folder",
        json_from_text(relative_path(arena, path_folder(arena, output), path_folder(arena, input))),
        "kernel", options->kernel);
    Script *script = script_open(&(ScriptOptions){.device = "none"}, error);
    json_t *result = script ? script_call(script, is_t1 ? "t1" : "starter", "write",
                                          json_incref(arguments), error)
                            : NULL;
    json_decref(arguments);
    script_close(script);
    return result;
}

static bool write_definitions(Arena *arena, const char *folder, Error *error) {
    const char *settings = path_join(arena, folder, ".luarc.json");
    if (file_exists(settings))
        printf("%s is left as it is; add \".gridsmith\" to its workspace.library\n", settings);
    return file_write_text(path_join(arena, folder, ".gridsmith/gridsmith.lua"),
                           embedded_text("generator/script/lua/gridsmith.lua"), error) &&
           (file_exists(settings) ||
            file_write_text(
                settings,
                "{\"runtime.version\": \"Lua 5.4\", \"workspace.library\": [\".gridsmith\"]}\n",
                error));
}

static bool run_init(const Options *options, Error *error) {
    SCOPED_ARENA(arena);
    const char *input = options->operands.items[0];
    const char *output =
        options->output ? options->output : path_with_extension(&arena, input, ".lua");
    if (file_exists(output) && !options->force)
        return fail(error, ERROR_INPUT, "%s exists; choose another with --output, or pass --force",
                    output);
    SCOPED_JSON *text = translate(options, input, output, &arena, error);
    if (!text || !file_write_text(output, json_string_value(text), error) ||
        (options->editor && !write_definitions(&arena, path_folder(&arena, output), error)))
        return false;
    printf("wrote %s; read its lines marked CONFIRM, then run `gridsmith build` on it\n", output);
    return true;
}

const Subcommand command_init = {
    "init",     "FILE",
    FOR_INIT,   "Writes a starter script for a .cu kernel, or from a T1 problem (.json)",
    "saxpy.cu", run_init,
};
