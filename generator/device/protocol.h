/* What the coordinator and a device worker say to each other. */
#pragma once

#include "base/worker.h"
#include "device/sampling.h"
#include "model/job.h"

/* Each has a memory file of its own, so that one does not displace another. The rest serve the
 * references that depend on parameters. */
enum {
    DATASET_TUNED,
    DATASET_RESEEDED, /* the same size with other random inputs */
    DATASET_CASE,     /* whatever else the gate is trying */
    DATASET_DOUBT,    /* that case again, to see whether the reference can be trusted on it */
    DATASET_SPARE,
    DATASET_COUNT = 9
};

/* What becomes of the values of each random fill. */
typedef enum {
    PATTERN_NONE,
    PATTERN_ENDS,       /* each is one end of its range or the other */
    PATTERN_HIGHEST,    /* all are the high end */
    PATTERN_SOME_ZEROS, /* where 0 is in the range, as for the next */
    PATTERN_ZEROS,
    PATTERN_TIES, /* four values take turns at random */
} Pattern;

/* Where a buffer lies. */
typedef enum {
    PLACED_BETWEEN_GUARDS,
    PLACED_AT_END,   /* an unmapped page follows it, as closely as its alignment allows */
    PLACED_AT_START, /* an unmapped page comes right before it */
} Placement;

/* An output that a variant is given in the very memory of an input. Both are 0 if there is none. */
typedef struct {
    size_t output;
    size_t input;
} Overlay;

#define CHECKERS "gs_checksum", "gs_spoil", "gs_sum", "gs_compare", "gs_publish", "gs_fill_shared"
enum { CHECKSUM, SPOIL, SUM, COMPARE, PUBLISH, FILL_SHARED, CHECKER_COUNT };

/* One size's inputs, and the outputs that a variant must produce from them. */
typedef struct {
    Digest key;
    Digest data; /* the same for problems that differ only in what the variants find around it */
    size_t dataset;
    Size size;
    Arguments arguments;
    Arguments spaced; /* if there are any, the variants get the data laid out as these say */
    int64_t seed;     /* for `python_init` */
    Pattern pattern;
    double nudge; /* each real input grows by up to twice this share of itself */
    Placement placement;
    Placement reference_placement;
    Overlay overlay;
    size_t poison;     /* if not 0, the byte in guard bands, scratch and shared memory */
    double patience_s; /* if not 0, the reference is given no longer than this */
    bool in_graph;     /* a variant's second launch is the replay of a CUDA graph */
    bool is_case;      /* of the gate, so that modules stay loaded and the outputs are described */
    const Image *init; /* of C; may be NULL */
    const Function *python_init; /* likewise */
    /* It has one of these four. */
    const Image *call;
    const Function *python;
    const Runnable *kernel;
    Fills expected;
    CapturedBuffers captured;
    Images judges; /* one for each argument that has a comparison of its own */
    /* Our own kernels. The host device needs no timer. */
    const Image *checker;
    const Image *timer;
} Problem;

/* What one of a problem's right outputs is like, and so whether comparing with it can fail. */
typedef struct {
    size_t position; /* among the arguments */
    size_t not_finite;
    bool is_zero;
    bool is_uniform;
    bool zeros_pass;
    int64_t hash;     /* of its first element */
    int64_t checksum; /* of all */
    double abs;       /* the tolerance, once it is scaled */
    double spread;    /* for gs.norm: the error that it allows, if every element had the same */
} OutputFacts;

typedef LIST(OutputFacts) ProblemFacts;

/* A variant to check and time on the problem that was loaded last. */
typedef struct {
    int64_t ticket; /* above 0 */
    Runnable runnable;
    Sampling sampling;
    Digest instance; /* launches with the same one, if any, run on the same loaded modules */
} Launch;

/* Launches that the device works through together, with one wait for each round of them. */
enum { LAUNCH_BATCH_MOST = 32 };
typedef LIST(Launch) LaunchBatch;

/* It has one of the two. */
typedef struct {
    const Problem *problem;
    LaunchBatch batch;
} Request;

typedef struct {
    int64_t ticket; /* 0 if the worker died and no one variant can be blamed */
    Result result;
} LaunchResult;

/* The first one, unasked, has `hardware`. */
typedef struct {
    const Hardware *hardware;
    double reference_ms;        /* that a problem's reference took */
    ProblemFacts facts;         /* of a problem that is a case of the gate */
    LIST(LaunchResult) results; /* a launch that has none must be given again */
    int64_t last_ticket;        /* of the launch batch */
    const char *warning;        /* of something that disturbed it */
    bool fatal;                 /* the worker can do no more, and every launch batch is void */
    const RemoteError *complaint;
} Reply;

extern const Schema as_problem, as_launch, as_request, as_reply;

/* How long the problem's reference may take, where any other may take so many seconds. */
static inline double problem_limit(const Problem *problem, double seconds) {
    return problem->patience_s > 0 ? LESSER(problem->patience_s, seconds) : seconds;
}
