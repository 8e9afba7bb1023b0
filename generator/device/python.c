#include "device/python.h"

#include "base/embedded.h"
#include "base/file.h"
#include "base/install.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

/* What reference.py is told. */
typedef struct {
    const char *name;
    gs_type type;
    size_t count;
    size_t given; /* offsets in the file; 0 for none */
    size_t want;
    Shape shape;
    bool absent;
    Value value;
} Item;

typedef struct {
    const char *file;
    Function function;
    Size size;
    int64_t seed;
    bool is_init;
    LIST(Item) items;
} Call;

static const Schema as_item =
    RECORD(Item,
    FIELD(Item, name, &as_text),
    FIELD(Item, type, &as_element_type),
    FIELD(Item, count, &as_integer),
    FIELD(Item, given, &as_integer),
    FIELD(Item, want, &as_integer),
    FIELD(Item, shape, &as_shape, OPTIONAL),
    FIELD(Item, absent, &as_flag, OPTIONAL),
    FIELD(Item, value, &as_value, OPTIONAL));

static const Schema as_call =
    RECORD(Call,
    FIELD(Call, file, &as_text),
    FIELD(Call, function, &as_function),
    FIELD(Call, size, &as_size),
    FIELD(Call, seed, &as_integer),
    FIELD(Call, is_init, &as_flag),
    FIELD(Call, items, LIST_OF(&as_item)));

typedef struct {
    double reference_ms;
    Strings files;
} Answer;

static const Schema as_answer =
    RECORD(Answer,
    FIELD(Answer, reference_ms, &as_real),
    FIELD(Answer, files, &as_strings));

static size_t offset_in(const Dataset *dataset, const void *data) {
    return data ? (size_t)((const char *)data - (const char *)dataset->header) : 0;
}

static void add_value(Call *call, const Argument *argument, Arena *arena) {
    gs_bits bits = fill_rule(&argument->fill).low;
    gs_type type = argument->type;
    EACH(member, argument->members)
        add_value(call, &member->argument, arena);
    if (!argument->members.count)
        *LIST_ADD(arena, &call->items) = (Item){
            argument->name, type,
            .value = gs_is_real(type) ? REAL_VALUE(gs_value(type, bits)) : INTEGER_VALUE(bits)};
}

static Worker interpreter;
static int printed; /* a file of what it has written to its standard error */

static int read_files = -1; /* which all our processes append paths to, each with its NUL */

void python_follow_files(void) {
    if (read_files >= 0)
        close(read_files);
    read_files = process_memory_file();
    fcntl(read_files, F_SETFL, O_APPEND);
}

Strings python_files(Arena *arena) {
    Strings paths = {0};
    off_t size = lseek(read_files, 0, SEEK_END);
    char *text = arena_new(arena, (size_t)GREATER(size, 0) + 1, 1);
    size = size > 0 ? pread(read_files, text, (size_t)size, 0) : 0;
    for (const char *at = text; at < text + size; at += strlen(at) + 1)
        strings_add(&paths, arena, at);
    return paths;
}

static bool take_answer(const Dataset *dataset, const Answer *answer, Error *error) {
    dataset->header->reference_ms = answer->reference_ms;
    EACH(path, answer->files)
        if (write(read_files, *path, strlen(*path) + 1) < 0)
            return file_cannot("write", "a file in memory", error);
    return true;
}

static bool start(const Job *job, Error *error) {
    SCOPED_ARENA(arena);
    Command command = {install_python(&arena), job->folder, .package = "python3-numpy"};
    strings_extend(&command.argv, &arena,
                   STRINGS("-B", "-c", embedded_text("generator/device/reference.py")));
    printed = process_memory_file();
    return worker_run(&interpreter, &command, printed, error);
}

static bool run(const Dataset *dataset, const Job *job, const Problem *problem,
                const Function *function, Error *error) {
    SCOPED_ARENA(arena);
    Call call = {arena_format(&arena, "/proc/%d/fd/%d", getpid(), dataset->file), *function,
                 problem->size, problem->seed, function == problem->python_init};
    EACH(argument, problem->arguments) {
        size_t i = POSITION(argument, problem->arguments);
        if (argument_is(argument, GS_DATA | GS_CHECKED))
            *LIST_ADD(&arena, &call.items) = (Item){argument->name,
                                                    argument->type,
                                                    (size_t)argument->count.number,
                                                    offset_in(dataset, dataset->given[i]),
                                                    offset_in(dataset, dataset->want[i]),
                                                    argument->shape,
                                                    argument->absent};
        else if (argument_is(argument, GS_BY_VALUE) && !argument_is(argument, GS_COMPOSED))
            add_value(&call, argument, &arena);
    }
    Answer answer = {0};
    if (!interpreter.pid && !start(job, error))
        return false;
    if (channel_send(interpreter.channel, TYPED(as_call, &call)) &&
        channel_receive(interpreter.channel, &as_answer, &answer, &arena))
        return take_answer(dataset, &answer, error);
    int status = worker_wait(&interpreter);
    return fail(error, status == ERROR_MISSING ? ERROR_MISSING : ERROR_CHECK,
                "the Python %s %s in %s failed:\n%s", call.is_init ? "init" : "reference",
                function->name, function->source, process_drain(printed, &arena));
}

bool python_call(const Dataset *dataset, const Job *job, const Problem *problem, Error *error) {
    return run(dataset, job, problem, problem->python, error);
}

bool python_init(const Dataset *dataset, const Job *job, const Problem *problem, Error *error) {
    return run(dataset, job, problem, problem->python_init, error);
}

void python_stop(void) {
    if (interpreter.pid)
        close(printed);
    worker_stop(&interpreter);
}
