/* What the coordinator and a device worker say to each other. */
#pragma once

#include "base/worker.h"
#include "device/sampling.h"
#include "model/job.h"

/* Each has a memory file of its own, so that one does not displace another. */
typedef enum { DATASET_TUNED, DATASET_OTHER_INPUTS, DATASET_OTHER_SIZE, DATASET_COUNT } DatasetKind;

/* One size's inputs, and the outputs that a variant must produce from them. */
typedef struct {
    Digest key;
    size_t dataset; /* a DatasetKind */
    Arguments arguments;
    const Image *init; /* of C; may be NULL */
    /* It has one of these three. */
    const Image *call;
    const Runnable *kernel;
    Fills expected;
    /* Our own kernels. The host device needs no timer. */
    const Image *checker;
    const Image *timer;
} Problem;

/* A variant to check and time on the problem that was loaded last. */
typedef struct {
    int64_t ticket; /* above 0 */
    Runnable runnable;
    Sampling sampling;
} Order;

/* It has one of the two. */
typedef struct {
    const Problem *problem;
    const Order *order;
} Request;

/* The first one, unasked, has `hardware`. */
typedef struct {
    const Hardware *hardware;
    double reference_ms; /* that a problem's C reference took */
    int64_t ticket;
    Result result;
    const char *warning; /* of something that disturbed it */
    bool fatal;          /* the worker can do no more */
    const Complaint *complaint;
} Reply;

extern const Schema as_problem, as_request, as_reply;
