#include "device/protocol.h"

static const Schema as_pattern =
    CHOICE(((const char *const[]){"none", "ends", "highest", "some zeros", "zeros", "ties", NULL}));
static const Schema as_placement = CHOICE(((const char *const[]){"guards", "end", "start", NULL}));

static const Schema as_overlay =
    RECORD(Overlay,
    FIELD(Overlay, output, &as_integer),
    FIELD(Overlay, input, &as_integer));

const Schema as_problem = RECORD(Problem,
    FIELD(Problem, key, &as_digest),
    FIELD(Problem, data, &as_digest),
    FIELD(Problem, dataset, &as_integer),
    FIELD(Problem, size, &as_size),
    FIELD(Problem, arguments, &as_arguments),
    FIELD(Problem, spaced, &as_arguments, OPTIONAL),
    FIELD(Problem, seed, &as_integer, OPTIONAL),
    FIELD(Problem, pattern, &as_pattern),
    FIELD(Problem, nudge, &as_real),
    FIELD(Problem, placement, &as_placement),
    FIELD(Problem, reference_placement, &as_placement),
    FIELD(Problem, overlay, &as_overlay),
    FIELD(Problem, poison, &as_integer),
    FIELD(Problem, patience_s, &as_real),
    FIELD(Problem, in_graph, &as_flag, OPTIONAL),
    FIELD(Problem, is_case, &as_flag),
    FIELD(Problem, init, POINTER_TO(&as_image), OPTIONAL),
    FIELD(Problem, python_init, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Problem, call, POINTER_TO(&as_image), OPTIONAL),
    FIELD(Problem, python, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Problem, kernel, POINTER_TO(&as_runnable), OPTIONAL),
    FIELD(Problem, expected, LIST_OF(&as_fill)),
    FIELD(Problem, captured, &as_captured_buffers, OPTIONAL),
    FIELD(Problem, judges, LIST_OF(&as_image)),
    FIELD(Problem, checker, POINTER_TO(&as_image), OPTIONAL),
    FIELD(Problem, timer, POINTER_TO(&as_image), OPTIONAL));

static const Schema as_sampling =
    RECORD(Sampling,
    FIELD(Sampling, best_ms, &as_real),
    FIELD(Sampling, cutoff_ms, &as_real),
    FIELD(Sampling, exactly, &as_integer),
    FIELD(Sampling, check_only, &as_flag));

const Schema as_launch =
    RECORD(Launch,
    FIELD(Launch, ticket, &as_integer),
    FIELD(Launch, runnable, &as_runnable),
    FIELD(Launch, sampling, &as_sampling),
    FIELD(Launch, instance, &as_digest, OPTIONAL));

const Schema as_request =
    RECORD(Request,
    FIELD(Request, problem, POINTER_TO(&as_problem), OPTIONAL),
    FIELD(Request, batch, LIST_OF(&as_launch)));

static const Schema as_launch_result =
    RECORD(LaunchResult,
    FIELD(LaunchResult, ticket, &as_integer),
    FIELD(LaunchResult, result, &as_result));

static const Schema as_output_facts =
    RECORD(OutputFacts,
    FIELD(OutputFacts, position, &as_integer),
    FIELD(OutputFacts, not_finite, &as_integer),
    FIELD(OutputFacts, is_zero, &as_flag),
    FIELD(OutputFacts, is_uniform, &as_flag),
    FIELD(OutputFacts, zeros_pass, &as_flag),
    FIELD(OutputFacts, hash, &as_integer),
    FIELD(OutputFacts, checksum, &as_integer),
    FIELD(OutputFacts, abs, &as_real),
    FIELD(OutputFacts, spread, &as_real));

const Schema as_reply = RECORD(Reply,
    FIELD(Reply, hardware, POINTER_TO(&as_hardware), OPTIONAL),
    FIELD(Reply, reference_ms, &as_measure, OPTIONAL),
    FIELD(Reply, facts, LIST_OF(&as_output_facts), OPTIONAL),
    FIELD(Reply, results, LIST_OF(&as_launch_result)),
    FIELD(Reply, last_ticket, &as_integer),
    FIELD(Reply, warning, &as_text, OPTIONAL),
    FIELD(Reply, fatal, &as_flag, OPTIONAL),
    FIELD(Reply, complaint, POINTER_TO(&as_remote_error), OPTIONAL));
