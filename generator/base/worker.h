/* A forked child that answers messages in order. */
#pragma once

#include "base/codec.h"
#include "base/process.h"

typedef struct {
    pid_t pid; /* 0 when there is no process */
    int channel;
    bool ready; /* worker_poll saw a message, or the worker's end */
} Worker;

typedef LIST(Worker *) Workers;

typedef void WorkerMain(int channel, const void *context);

/* The child runs `serve` on a copy of our memory, with its stdout turned to stderr. */
bool worker_start(Worker *worker, WorkerMain *serve, const void *context, Error *error);
/* The child runs a program that has the channel as its standard input. What that prints goes to the
 * file `log`. */
bool worker_run(Worker *worker, const Command *command, int log, Error *error);
/* Kills the process if it is alive. Gives how it ended, as process_wait does. */
int worker_stop(Worker *worker);
/* The same for a process that is ending by itself. */
int worker_wait(Worker *worker);
/* Waits at most `seconds` for one of the workers to be ready. */
void worker_poll(Worker *const *workers, size_t count, double seconds);

/* Both are false once the other side has gone. A message is read into zeroed data. */
bool channel_send(int channel, Typed message);
bool channel_receive(int channel, const Schema *schema, void *message, Arena *arena);
/* Whether channel_receive would return without a wait. */
bool channel_has_more(int channel);

/* An Error, as a worker sends one. */
typedef struct {
    int64_t kind;
    const char *message;
} RemoteError;

extern const Schema as_remote_error;
