/* What the coordinator and a device worker say to each other. */
#pragma once

#include "base/worker.h"
#include "device/sampling.h"
#include "model/job.h"

/* Each has a memory file of its own, so that one does not displace another. The rest serve the
 * references that depend on parameters. */
enum { DATASET_TUNED, DATASET_OTHER_INPUTS, DATASET_OTHER_SIZE, DATASET_SPARE, DATASET_COUNT = 8 };

#define CHECKERS "gs_checksum", "gs_spoil", "gs_sum", "gs_compare", "gs_publish"
enum { CHECKSUM, SPOIL, SUM, COMPARE, PUBLISH, CHECKER_COUNT };

/* One size's inputs, and the outputs that a variant must produce from them. */
typedef struct {
    Digest key;
    size_t dataset;
    Size size;
    Arguments arguments;
    const Image *init; /* of C; may be NULL */
    /* It has one of these four. */
    const Image *call;
    const Function *python;
    const Runnable *kernel;
    Fills expected;
    Images judges; /* one for each argument that has a comparison of its own */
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

/* Orders that the device works through together, with one wait for each round of them. */
enum { FLIGHT_MOST = 32 };
typedef LIST(Order) Flight;

/* It has one of the two. */
typedef struct {
    const Problem *problem;
    Flight flight;
} Request;

typedef struct {
    int64_t ticket; /* 0 if the worker died and no one variant can be blamed */
    Result result;
} Outcome;

/* The first one, unasked, has `hardware`. */
typedef struct {
    const Hardware *hardware;
    double reference_ms;    /* that a problem's C reference took */
    LIST(Outcome) outcomes; /* an order that has none must be given again */
    int64_t last_ticket;    /* of the flight */
    const char *warning;    /* of something that disturbed it */
    bool fatal;             /* the worker can do no more, and every flight is void */
    const Complaint *complaint;
} Reply;

extern const Schema as_problem, as_request, as_reply;
