/* The owner of child processes. None outlives its parent, however the parent ends. */
#pragma once

#include "base/text.h"

#include <sys/types.h>

typedef struct {
    Strings argv;
    const char *folder;  /* the working directory; NULL keeps ours */
    const char *input;   /* standard input; NULL gives none */
    const char *package; /* what to install if the program is missing */
    const char *gpu;     /* if not NULL, the UUID of the only card that it sees */
} Command;

typedef struct {
    int status; /* the exit status, or 128 plus a signal */
    const char *out;
    const char *err;
} CommandOutput;

/* The absolute path of the command's program. NULL if it is missing. */
const char *process_find(const Command *command, Arena *arena, Error *error);
/* Fails only if the program could not be started. The output lives in the arena. */
bool process_run(const Command *command, Arena *arena, CommandOutput *output, Error *error);
/* As process_run, and an exit status other than 0 is an error that quotes the program. */
bool process_succeed(const Command *command, Arena *arena, CommandOutput *output, Error *error);

/* Runs a program on our standard files and in our process group, as a shell would, and passes on
 * the signals that ask us to stop. */
bool process_run_in_front(const Command *command, int *status, Error *error);
/* As process_succeed, for commands that run side by side. */
bool process_succeed_all(const Command *commands, size_t count, Error *error);
/* The program that an environment variable such as CC names, with any arguments. */
Strings process_program(Arena *arena, const char *variable, const char *otherwise);

/* As fork. The child leads its own process group and is killed when this process ends. */
pid_t process_fork(void);
/* In such a child: runs a program on these standard files, and ends as it does. A program may start
 * others, so this stays behind to kill the whole group if the parent ends first. */
_Noreturn void process_supervise(const Command *command, const char *program, const int files[3]);
/* Waits for a child; gives its exit status, or 128 plus the signal that ended it. */
int process_wait(pid_t child);

/* A file in memory, and everything that has been written to one. */
int process_memory_file(void);
char *process_drain(int file, Arena *arena);

/* From now on SIGINT, SIGTERM and SIGHUP are noted for process_check, not fatal. */
void process_catch_signals(void);
/* Fails once such a signal has come. */
bool process_check(Error *error);

/* The cores that affinity and control groups let this process use. */
size_t process_cores(void);
/* Seconds on a monotonic clock. */
double process_clock(void);
