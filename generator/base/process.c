#include "base/process.h"

#include "base/file.h"

#include <errno.h>
#include <math.h>
#include <sched.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static const int stop_signals[] = {SIGINT, SIGTERM, SIGHUP};
static volatile sig_atomic_t caught_signal;

static void note_signal(int number) {
    caught_signal = number;
}

void process_catch_signals(void) {
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++) {
        bool under_nohup = stop_signals[i] == SIGHUP && signal(SIGHUP, SIG_IGN) == SIG_IGN;
        if (!under_nohup)
            signal(stop_signals[i], note_signal);
    }
    signal(SIGXFSZ, SIG_IGN); /* so that a file size limit fails the write, as a full disk does */
}

bool process_check(Error *error) {
    return !caught_signal ||
           fail(error, ERROR_SIGNAL + caught_signal,
                "interrupted; finished results are kept, and the same command resumes");
}

static void kill_group(int number) {
    (void)number;
    kill(0, SIGKILL);
}

pid_t process_fork(void) {
    pid_t parent = getpid();
    fflush(NULL);
    pid_t child = fork();
    if (child != 0)
        return child;
    setpgid(0, 0);
    signal(SIGTTOU, SIG_IGN);
    signal(SIGUSR1, kill_group);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent)
        _exit(1);
    return 0;
}

int process_wait(pid_t child) {
    int status = 0;
    while (waitpid(child, &status, 0) < 0 && errno == EINTR)
        continue;
    return WIFSIGNALED(status) ? ERROR_SIGNAL + WTERMSIG(status) : WEXITSTATUS(status);
}

int process_memory_file(void) {
    return memfd_create("gridsmith", MFD_CLOEXEC);
}

char *process_drain(int file, Arena *arena) {
    off_t size = lseek(file, 0, SEEK_END);
    char *text = arena_new(arena, (size_t)GREATER(size, 0) + 1, 1);
    if (size > 0 && pread(file, text, (size_t)size, 0) < 0)
        text[0] = '\0';
    close(file);
    return text;
}

_Noreturn void process_supervise(const Command *command, const char *program, const int files[3]) {
    prctl(PR_SET_PDEATHSIG, SIGUSR1);
    for (int i = 0; i < 3; i++)
        dup2(files[i], i);
    if (command->gpu)
        setenv("CUDA_VISIBLE_DEVICES", command->gpu, true);
    pid_t child;
    char *const *argv = (char *const *)command->argv.items;
    if ((command->folder && chdir(command->folder) != 0) ||
        (errno = posix_spawn(&child, program, NULL, NULL, argv, environ)) != 0) {
        perror(program);
        _exit(127);
    }
    _exit(process_wait(child));
}

typedef struct {
    pid_t pid;
    int files[3];
} Child;

static void finish(const Child *child, Arena *arena, CommandOutput *output) {
    output->status = child->pid < 0 ? -1 : process_wait(child->pid);
    close(child->files[0]);
    output->out = process_drain(child->files[1], arena);
    output->err = process_drain(child->files[2], arena);
}

const char *process_find(const Command *command, Arena *arena, Error *error) {
    const char *name = command->argv.items[0];
    const char *program = strchr(name, '/') ? name : path_of_program(arena, name);
    if (program && file_exists(program))
        return path_absolute(arena, program);
    error_set(error, ERROR_MISSING, "cannot find the program %s; install %s", name,
              command->package ? command->package : "it");
    return NULL;
}

static bool start(const Command *command, Arena *arena, Child *child, Error *error) {
    const char *name = command->argv.items[0];
    const char *program = process_find(command, arena, error);
    if (!program)
        return false;
    *child = (Child){-1, {process_memory_file(), process_memory_file(), process_memory_file()}};
    const char *input = command->input ? command->input : "";
    bool opened = child->files[0] >= 0 && child->files[1] >= 0 && child->files[2] >= 0;
    errno = opened ? ENOSPC : errno; /* which a short write does not set */
    if (opened && pwrite(child->files[0], input, strlen(input), 0) == (ssize_t)strlen(input) &&
        (child->pid = process_fork()) == 0)
        process_supervise(command, program, child->files);
    if (child->pid > 0)
        return true;
    error_set(error, ERROR_MISSING, "cannot start %s: %s", name, strerror(errno));
    finish(child, arena, &(CommandOutput){0});
    return false;
}

bool process_run(const Command *command, Arena *arena, CommandOutput *output, Error *error) {
    Child child;
    if (!start(command, arena, &child, error))
        return false;
    finish(&child, arena, output);
    return true;
}

static bool succeeded(const Command *command, const CommandOutput *output, Error *error) {
    return output->status == 0 ||
           fail(error, ERROR_INPUT, "%s failed with status %d:\n%s%s", command->argv.items[0],
                output->status, output->err, output->out);
}

bool process_succeed(const Command *command, Arena *arena, CommandOutput *output, Error *error) {
    return process_run(command, arena, output, error) && succeeded(command, output, error);
}

static volatile sig_atomic_t program_in_front;

/* A terminal's signals reach the whole group by themselves. */
static void pass_signal(int number, siginfo_t *signal, void *context) {
    (void)context;
    if (signal->si_code != SI_KERNEL && program_in_front)
        kill(program_in_front, number);
}

bool process_run_in_front(const Command *command, int *status, Error *error) {
    SCOPED_ARENA(arena);
    const char *program = process_find(command, &arena, error);
    if (!program)
        return false;
    for (size_t i = 0; i < COUNT_OF(stop_signals); i++)
        if (signal(stop_signals[i], SIG_IGN) != SIG_IGN)
            sigaction(stop_signals[i],
                      &(struct sigaction){.sa_sigaction = pass_signal, .sa_flags = SA_SIGINFO},
                      NULL);
    fflush(NULL);
    pid_t child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        signal(SIGXFSZ, SIG_DFL);
        execvp(program, (char *const *)command->argv.items);
        perror(program);
        _exit(126);
    }
    program_in_front = GREATER(child, 0);
    *status = child > 0 ? process_wait(child) : 0;
    program_in_front = 0;
    process_catch_signals();
    return child > 0 || fail(error, ERROR_MISSING, "cannot start %s: %s", program, strerror(errno));
}

bool process_succeed_all(const Command *commands, size_t count, Error *error) {
    SCOPED_ARENA(arena);
    Child *children = arena_new(&arena, count, sizeof *children);
    size_t started = 0;
    while (started < count && start(&commands[started], &arena, &children[started], error))
        started++;
    bool all = started == count;
    for (size_t i = 0; i < started; i++) {
        CommandOutput output;
        finish(&children[i], &arena, &output);
        all = all && succeeded(&commands[i], &output, error);
    }
    return all;
}

Strings process_program(Arena *arena, const char *variable, const char *otherwise) {
    const char *value = getenv(variable);
    Strings words = text_split(arena, value ? value : "", " ");
    return words.count ? words : text_split(arena, otherwise, " ");
}

/* The numbers at the start of a control group's file; "max" reads as none. */
static size_t read_numbers(const char *folder, const char *name, double numbers[2]) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    Error ignored;
    if (!file_read(path_join(&arena, folder, name), &text, &ignored))
        return 0;
    Strings words = text_split(&arena, text.data, " \n");
    size_t count = 0;
    while (count < LESSER(words.count, 2) && text_to_real(words.items[count], &numbers[count]))
        count++;
    return count;
}

static double quota_of(const char *group) {
    double quota[2];
    double period[2];
    if (read_numbers(group, "cpu.max", quota) == 2)
        return quota[0] / quota[1];
    if (read_numbers(group, "cpu/cpu.cfs_quota_us", quota) && quota[0] > 0 &&
        read_numbers(group, "cpu/cpu.cfs_period_us", period))
        return quota[0] / period[0];
    return INFINITY;
}

size_t process_cores(void) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(groups);
    Error ignored;
    cpu_set_t allowed;
    double cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : 1;
    const char *own =
        file_read("/proc/self/cgroup", &groups, &ignored) ? strstr(groups.data, "0::") : NULL;
    const char *group = arena_format(&arena, "/sys/fs/cgroup%.*s",
                                     own ? (int)strcspn(own + 3, "\n") : 0, own ? own + 3 : "");
    for (; text_starts_with(group, "/sys/fs/cgroup"); group = path_folder(&arena, group))
        cores = fmin(cores, quota_of(group));
    return (size_t)ceil(cores);
}

double process_clock(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + 1e-9 * (double)now.tv_nsec;
}
