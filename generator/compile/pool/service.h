/* The inside of a compile worker, and its messages. */
#pragma once

#include "base/worker.h"
#include "compile/toolchain.h"

/* One unit, or a batch of one family. */
typedef struct {
    const char *folder; /* absolute */
    Units units;
    LIST(Digest) keys; /* in the cache */
    Digest sources;    /* as they were when the keys were made */
    double timeout;
} CompileRequest;

typedef struct {
    LIST(Binary) binaries;        /* one for each unit; none if a batch failed */
    LIST(size_t) suspects;        /* the members that a failed batch's log points at */
    bool inseparable;             /* no batch of this family can work */
    const RemoteError *complaint; /* about something other than the units */
} CompileReply;

extern const Schema as_compile_request, as_compile_reply;

/* A WorkerMain whose context is the Toolchain. */
void compile_service(int channel, const void *context);
