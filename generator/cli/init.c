#include "base/embedded.h"
#include "base/file.h"
#include "cli/invocation.h"
#include "compile/source/scan.h"

#include <stdio.h>
#include <string.h>

static bool translate(const Options *options, const char *input, const char *output,
                      const char **script_text, Arena *arena, Error *error) {
    SCOPED_BUFFER(text);
    if (!file_read_text(input, &text, error))
        return false;
    const char *contents = text_made_valid(arena, text.data);
    Pairs request = {(Pair[]){{"path", input},
                              {"script", output},
                              {"kernel", options->kernel},
                              {"folder", scan_relative_path(arena, path_folder(arena, output),
                                                            path_folder(arena, input))}},
                     4};
    Script *script = script_open(&(ScriptOptions){.device = "none"}, error);
    bool translated =
        script &&
        script_call(
            script,
            strrchr(input, '.') && strcasecmp(strrchr(input, '.'), ".json") == 0 ? "t1" : "starter",
            "write", (const Typed[]){TYPED(as_text, &contents), TYPED(as_pairs, &request), {0}},
            TYPED(as_text, script_text), arena, error);
    script_close(script);
    return translated;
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
    const char *text = NULL;
    if (!translate(options, input, output, &text, &arena, error) ||
        !file_write_text(output, text, error) ||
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
