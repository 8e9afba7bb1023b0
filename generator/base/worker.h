/* A forked child that answers messages, one at a time. */
#pragma once

#include "base/json.h"
#include "base/process.h"

typedef struct {
    pid_t pid; /* 0 when there is no process */
    int channel;
    bool ready; /* worker_poll saw a message, or the worker's end */
} Worker;

typedef void WorkerMain(int channel, const void *context);

/* The child runs `serve` on a copy of our memory, with its stdout turned to stderr. */
bool worker_start(Worker *worker, WorkerMain *serve, const void *context, Error *error);
/* Kills the process if it is alive. Gives how it ended, as process_wait does. */
int worker_stop(Worker *worker);
/* Waits at most `seconds` for one of the workers to be ready. */
void worker_poll(Worker *const *workers, size_t count, double seconds);

/* False once the other side has gone. */
bool channel_send(int channel, const json_t *message);
/* A new reference, or NULL once the other side has gone. */
json_t *channel_receive(int channel);
