#include "base/worker.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

static bool cannot_start(Error *error) {
    return fail(error, ERROR_MISSING, "cannot start a worker process: %s; try fewer --jobs",
                strerror(errno));
}

bool worker_start(Worker *worker, WorkerMain *serve, const void *context, Error *error) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return cannot_start(error);
    pid_t pid = process_fork();
    if (pid == 0) {
        setrlimit(RLIMIT_CORE, &(struct rlimit){0}); /* a variant's crash is routine */
        close(ends[0]);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        serve(ends[1], context);
        _exit(0);
    }
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return cannot_start(error);
    }
    *worker = (Worker){.pid = pid, .channel = ends[0]};
    return true;
}

typedef struct {
    const Command *command;
    const char *path;
    int log;
} Program;

static void become_program(int channel, const void *context) {
    const Program *program = context;
    process_supervise(program->command, program->path,
                      (int[]){channel, program->log, program->log});
}

bool worker_run(Worker *worker, const Command *command, int log, Error *error) {
    SCOPED_ARENA(arena);
    Program program = {command, process_find(command, &arena, error), log};
    return program.path && worker_start(worker, become_program, &program, error);
}

int worker_stop(Worker *worker) {
    if (!worker->pid)
        return 0;
    kill(worker->pid, SIGKILL);
    kill(-worker->pid, SIGKILL); /* and whatever it started */
    return worker_wait(worker);
}

int worker_wait(Worker *worker) {
    int status = process_wait(worker->pid);
    close(worker->channel);
    *worker = (Worker){0};
    return status;
}

void worker_poll(Worker *const *workers, size_t count, double seconds) {
    struct pollfd *files = memory_new(count, sizeof *files);
    for (size_t i = 0; i < count; i++)
        files[i] =
            (struct pollfd){.fd = workers[i]->pid ? workers[i]->channel : -1, .events = POLLIN};
    poll(files, count, (int)ceil(1e3 * fmax(seconds, 0)));
    for (size_t i = 0; i < count; i++)
        workers[i]->ready = files[i].revents != 0;
    free(files);
}

static bool transfer(int channel, char *data, size_t size, bool sending) {
    while (size) {
        ssize_t moved =
            sending ? send(channel, data, size, MSG_NOSIGNAL) : recv(channel, data, size, 0);
        if (moved < 0 && errno == EINTR)
            continue;
        if (moved <= 0)
            return false;
        data += moved;
        size -= (size_t)moved;
    }
    return true;
}

bool channel_send(int channel, Typed message) {
    SCOPED_ARENA(arena);
    char *text = encode_quickly(&arena, message);
    size_t size = strlen(text);
    return transfer(channel, (char *)&size, sizeof size, true) &&
           transfer(channel, text, size, true);
}

bool channel_has_more(int channel) {
    return poll(&(struct pollfd){channel, POLLIN}, 1, 0) > 0;
}

bool channel_receive(int channel, const Schema *schema, void *message, Arena *arena) {
    SCOPED_BUFFER(text);
    Error garbled;
    size_t size = 0;
    return transfer(channel, (char *)&size, sizeof size, false) &&
           transfer(channel, buffer_extend(&text, size), size, false) &&
           decode_text(text.data, schema, message, arena, &garbled);
}

const Schema as_remote_error = RECORD(RemoteError,
    FIELD(RemoteError, kind, &as_integer),
    FIELD(RemoteError, message, &as_text));
