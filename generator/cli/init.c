#include "base/embedded.h"
#include "base/file.h"
#include "cli/invocation.h"
#include "compile/source/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* What script/lua/program.lua calls a Request. The last four paths are from the script's folder. */
typedef struct {
    const char *path;
    const char *script;
    const char *kernel;
    Strings flags;
    const char *arch; /* of the device; NULL if none is needed */
    const char *folder;
    const char *source;
    const char *capture;
    Strings include;
} InitRequest;

static const Schema as_init_request = RECORD(InitRequest,
    FIELD(InitRequest, path, &as_text),
    FIELD(InitRequest, script, &as_text),
    FIELD(InitRequest, kernel, &as_text, OPTIONAL),
    FIELD(InitRequest, flags, &as_strings),
    FIELD(InitRequest, arch, &as_text, OPTIONAL),
    FIELD(InitRequest, folder, &as_text),
    FIELD(InitRequest, source, &as_text),
    FIELD(InitRequest, capture, &as_text, OPTIONAL),
    FIELD(InitRequest, include, &as_strings));

static InitRequest request_for(const Options *options, const char *output, Arena *arena) {
    const char *input = options->operands.items[0];
    const char *home = path_folder(arena, output);
    InitRequest request = {input, output, options->kernel, options->flags};
    request.folder = scan_relative_path(arena, home, path_folder(arena, input));
    request.source = scan_relative_path(arena, home, input);
    request.capture = options->capture ? scan_relative_path(arena, home, options->capture) : NULL;
    EACH(folder, options->include)
        strings_add(&request.include, arena, scan_relative_path(arena, home, *folder));
    return request;
}

/* Calls the function `write` of a module, with a subject if that has a schema. */
static bool write_with(const char *module, Inspection *inspection, Typed subject,
                       const InitRequest *request, const char **text, Arena *arena, Error *error) {
    Script *script =
        script_open(&(ScriptOptions){.device = "none", .inspection = inspection}, error);
    bool is_written =
        script && script_call(script, module, "write",
                              (const Typed[]){TYPED(as_init_request, request), subject, {0}},
                              TYPED(as_text, text), arena, error);
    script_close(script);
    return is_written;
}

static bool from_problem(const InitRequest *request, const char **text, Arena *arena,
                         Error *error) {
    SCOPED_BUFFER(file);
    if (!file_read_text(request->path, &file, error))
        return false;
    const char *contents = text_made_valid(arena, file.data);
    return write_with("t1", NULL, TYPED(as_text, &contents), request, text, arena, error);
}

static bool from_capture(const Options *options, Inspection *inspection, InitRequest request,
                         const char **text, Arena *arena, Error *error) {
    Hardware hardware;
    DeviceChoice device = options->devices;
    inspection->relauncher = (Relauncher){NULL, device.kind, device.ordinals[0],
                                          inspection->pool->toolchain->cache, options->timeout};
    if (!capture_read(&inspection->capture, options->capture, arena, error) ||
        !device_probe(device.kind, device.ordinals[0], &hardware, arena, error))
        return false;
    request.arch = hardware.facts.arch;
    bool is_written =
        write_with("capture.script", inspection, TYPED(as_capture, &inspection->capture), &request,
                   text, arena, error);
    relaunch_stop(&inspection->relauncher);
    return is_written;
}

/* What is compiled here is of no use later, so it leaves no cache behind. */
static bool from_source(const Options *options, const InitRequest *request, const char **text,
                        Arena *arena, Error *error) {
    const char *temporary = getenv("TMPDIR");
    SCOPED(toolchain_close) Toolchain toolchain = {path_folder(arena, request->script)};
    Pool pool;
    Inspection inspection = {&pool};
    if ((!file_exists(request->path) && !file_cannot("read", request->path, error)) ||
        !folder_make(toolchain.folder, error) ||
        !(toolchain.cache =
              folder_temporary(arena, temporary && *temporary == '/' ? temporary : "/tmp", error)))
        return false;
    pool_open(&pool, &toolchain, process_cores(), 1, options->compile_timeout);
    bool is_written =
        options->capture
            ? from_capture(options, &inspection, *request, text, arena, error)
            : write_with("starter", &inspection, (Typed){0}, request, text, arena, error);
    pool_close(&pool);
    folder_remove(toolchain.cache);
    return is_written;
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
    InitRequest request = request_for(options, output, &arena);
    bool is_problem = strrchr(input, '.') && strcasecmp(strrchr(input, '.'), ".json") == 0;
    const char *text = NULL;
    if (is_problem && options->capture)
        return fail(error, ERROR_INPUT, "--capture needs the kernel's CUDA source, not %s", input);
    if (!(is_problem ? from_problem(&request, &text, &arena, error)
                     : from_source(options, &request, &text, &arena, error)) ||
        !file_write_text(output, text, error) ||
        (options->editor && !write_definitions(&arena, path_folder(&arena, output), error)))
        return false;
    printf("wrote %s; %s, then run `gridsmith build` on it\n", output,
           options->capture ? "its launch gives the captured output again. Read its comments"
                            : "read its lines marked CONFIRM");
    return true;
}

const Subcommand command_init = {
    "init",
    "FILE",
    FOR_INIT | TAKES_DEVICE,
    "Writes a script for a .cu kernel, perhaps from a capture; or from a T1 problem (.json)",
    "app.cu --capture run --kernel saxpy",
    run_init,
};
