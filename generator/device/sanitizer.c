#include "device/sanitizer.h"

#include "base/file.h"

#include <regex.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#define START_S 60.0

enum { SLOWER = 3, MOST_LINES = 4, REPORT_DELAY_US = 50 * 1000 };

static const char *const tool_names[SANITIZER_TOOLS] = {"racecheck", "synccheck"};

const Schema as_sanitizer_setup =
    RECORD(SanitizerSetup,
    FIELD(SanitizerSetup, cache, &as_text),
    FIELD(SanitizerSetup, kind, &as_text),
    FIELD(SanitizerSetup, uuid, &as_text),
    FIELD(SanitizerSetup, timeout_s, &as_real));

const Schema as_sanitizer_launch =
    RECORD(SanitizerLaunch,
    FIELD(SanitizerLaunch, problem, &as_problem),
    FIELD(SanitizerLaunch, dataset, &as_text),
    FIELD(SanitizerLaunch, launch, &as_launch));

#define EACH_TOOL(tool, sanitizer)                                                                 \
    for (SanitizerTool *tool = (sanitizer)->tools; tool < (sanitizer)->tools + SANITIZER_TOOLS;    \
         tool++)

Strings sanitizer_program(const char *toolkit, Arena *arena) {
    const char *beside = toolkit ? path_join(arena, toolkit, "bin/compute-sanitizer") : "";
    Strings argv = process_program(arena, "COMPUTE_SANITIZER", "");
    if (!argv.count)
        strings_add(&argv, arena, file_exists(beside) ? beside : "compute-sanitizer");
    return argv;
}

static bool start_tool(SanitizerTool *tool, const char *name, const Device *device,
                       const char *toolkit, Error *error) {
    SCOPED_ARENA(arena);
    char self[4096] = "";
    Command command = {sanitizer_program(toolkit, &arena), .package = "the whole CUDA toolkit"};
    SanitizerSetup setup = {device->job->cache, device->kind, device->hardware.uuid,
                            SLOWER * device->limits.launch};
    if (readlink("/proc/self/exe", self, sizeof self - 1) < 0)
        return file_cannot("read", "/proc/self/exe", error);
    strings_extend(&command.argv, &arena,
                   STRINGS("--tool", name, "--print-limit", "0", "--show-backtrace", "no", self,
                           SANITIZER_WORKER));
    *tool = (SanitizerTool){.log = process_memory_file()};
    if (!worker_run(&tool->worker, &command, tool->log, error)) {
        close(tool->log);
        return false;
    }
    channel_send(tool->worker.channel, TYPED(as_sanitizer_setup, &setup));
    return true;
}

bool sanitizer_start(Sanitizer *sanitizer, const Device *device, const char *toolkit,
                     Error *error) {
    if (sanitizer->device)
        return true;
    sanitizer->device = device;
    *device_companions(device) = SANITIZER_TOOLS;
    EACH_TOOL(tool, sanitizer)
        if (!start_tool(tool, tool_names[tool - sanitizer->tools], device, toolkit, error)) {
            sanitizer_stop(sanitizer);
            return false;
        }
    return true;
}

/* What has been written since the last call. */
static char *read_log(SanitizerTool *tool, Arena *arena) {
    size_t size = (size_t)lseek(tool->log, 0, SEEK_END) - tool->read;
    char *text = arena_new(arena, size + 1, 1);
    if (pread(tool->log, text, size, (off_t)tool->read) == (ssize_t)size)
        tool->read += size;
    return text;
}

/* A few lines of a report, without the marks that start each. */
static const char *quote(const char *report, Arena *arena) {
    Strings lines = text_split(arena, arena_copy(arena, report, strnlen(report, 4096)), "\n");
    Strings kept = {0};
    EACH(line, lines) {
        const char *words = *line + strspn(*line, "= ");
        if (kept.count < MOST_LINES && words[0] && !text_equal(words, "COMPUTE-SANITIZER"))
            strings_add(&kept, arena, words);
    }
    return text_join(arena, kept, "\n  ");
}

static bool await(SanitizerTool *tool, double seconds, Error *error) {
    double end = process_clock() + seconds;
    do
        worker_poll((Worker *[]){&tool->worker}, 1, 1);
    while (!tool->worker.ready && process_check(error) && process_clock() < end);
    return process_check(error) &&
           (tool->worker.ready || fail(error, ERROR_MISSING, "it gave no answer in %g s", seconds));
}

static bool hear(Sanitizer *sanitizer, Error *error) {
    SCOPED_ARENA(arena);
    EACH_TOOL(tool, sanitizer) {
        Result result = {0};
        if (!await(tool, START_S + SLOWER * sanitizer->device->limits.launch, error))
            return false;
        if (!channel_receive(tool->worker.channel, &as_result, &result, &arena))
            return fail(error, ERROR_MISSING,
                        "its program ended early, or was still running after %d times --timeout",
                        SLOWER);
        if (result.status != STATUS_OK)
            return fail(error, ERROR_MISSING, "%s", result.message);
    }
    return true;
}

bool sanitizer_is_up(Sanitizer *sanitizer) {
    bool is_up = true;
    EACH_TOOL(tool, sanitizer) {
        worker_poll((Worker *[]){&tool->worker}, 1, 0);
        is_up &= tool->worker.ready;
    }
    return is_up;
}

bool sanitizer_greet(Sanitizer *sanitizer, Error *error) {
    SCOPED_ARENA(arena);
    sanitizer->is_greeted = sanitizer->is_greeted || hear(sanitizer, error);
    const char *said =
        sanitizer->is_greeted ? "" : quote(read_log(sanitizer->tools, &arena), &arena);
    if (said[0] && error->kind == ERROR_MISSING)
        error_set(error, ERROR_MISSING, "%.*s", (int)strcspn(said, "\n"), said);
    return sanitizer->is_greeted;
}

bool sanitizer_launch(Sanitizer *sanitizer, const Problem *problem, const Launch *launch,
                      Error *error) {
    SCOPED_ARENA(arena);
    SanitizerLaunch request = {*problem,
                               arena_format(&arena, "/proc/%d/fd/%d", getpid(),
                                            sanitizer->device->datasets[problem->dataset]),
                               *launch};
    EACH_TOOL(tool, sanitizer)
        channel_send(tool->worker.channel, TYPED(as_sanitizer_launch, &request));
    return hear(sanitizer, error);
}

/* The exit status would not do: a race between the lanes of one warp is only a warning. */
static const char *first_finding(const char *report, Arena *arena) {
    regex_t finding;
    regmatch_t match;
    regcomp(&finding, "^=.*(Race reported|hazard detected|Barrier error)",
            REG_EXTENDED | REG_NEWLINE);
    bool is_found = regexec(&finding, report, 1, &match, 0) == 0;
    regfree(&finding);
    return is_found ? quote(report + match.rm_so, arena) : NULL;
}

const char *sanitizer_finding(Sanitizer *sanitizer, Arena *arena) {
    SCOPED_BUFFER(report);
    size_t before = 0;
    do {
        before = report.size;
        usleep(REPORT_DELAY_US);
        EACH_TOOL(tool, sanitizer)
            buffer_put(&report, read_log(tool, arena));
    } while (report.size > before);
    return first_finding(buffer_text(&report), arena);
}

/* The channel closes only once the sanitizer itself has ended, since it holds a copy. */
static bool end_tool(SanitizerTool *tool, const char **finding, Arena *arena, Error *error) {
    while (await(tool, START_S, error) &&
           channel_receive(tool->worker.channel, &as_result, &(Result){0}, arena))
        continue;
    if (!tool->worker.ready)
        return false;
    worker_wait(&tool->worker);
    const char *report = read_log(tool, arena);
    const char *own = first_finding(report, arena);
    close(tool->log);
    *finding = *finding ? *finding : own;
    return own || strstr(report, "SUMMARY: 0 ") ||
           fail(error, ERROR_MISSING, "its report is not a clean one: %s", quote(report, arena));
}

void sanitizer_dismiss(Sanitizer *sanitizer) {
    EACH_TOOL(tool, sanitizer)
        shutdown(tool->worker.channel, SHUT_WR);
}

bool sanitizer_finish(Sanitizer *sanitizer, const char **finding, Arena *arena, Error *error) {
    bool is_whole = true;
    *finding = NULL;
    EACH_TOOL(tool, sanitizer)
        is_whole &= end_tool(tool, finding, arena, error);
    sanitizer_stop(sanitizer);
    return is_whole;
}

/* The program under the sanitizer is no child of ours, and ends when it finds its channel shut. */
void sanitizer_stop(Sanitizer *sanitizer) {
    EACH_TOOL(tool, sanitizer)
        if (tool->worker.pid) {
            shutdown(tool->worker.channel, SHUT_RDWR);
            worker_stop(&tool->worker);
            close(tool->log);
        }
    if (sanitizer->device)
        *device_companions(sanitizer->device) = 0;
    *sanitizer = (Sanitizer){0};
}
