#include "device/protocol.h"

const Schema as_problem = RECORD(Problem,
    FIELD(Problem, key, &as_digest),
    FIELD(Problem, dataset, &as_integer),
    FIELD(Problem, size, &as_size),
    FIELD(Problem, arguments, &as_arguments),
    FIELD(Problem, init, POINTER_TO(&as_image), OPTIONAL),
    FIELD(Problem, call, POINTER_TO(&as_image), OPTIONAL),
    FIELD(Problem, python, POINTER_TO(&as_function), OPTIONAL),
    FIELD(Problem, kernel, POINTER_TO(&as_runnable), OPTIONAL),
    FIELD(Problem, expected, LIST_OF(&as_fill)),
    FIELD(Problem, judges, LIST_OF(&as_image)),
    FIELD(Problem, checker, POINTER_TO(&as_image), OPTIONAL),
    FIELD(Problem, timer, POINTER_TO(&as_image), OPTIONAL));

static const Schema as_sampling =
    RECORD(Sampling,
    FIELD(Sampling, rival_ms, &as_real),
    FIELD(Sampling, cutoff_ms, &as_real),
    FIELD(Sampling, exactly, &as_integer),
    FIELD(Sampling, check_only, &as_flag));

static const Schema as_order =
    RECORD(Order,
    FIELD(Order, ticket, &as_integer),
    FIELD(Order, runnable, &as_runnable),
    FIELD(Order, sampling, &as_sampling));

const Schema as_request =
    RECORD(Request,
    FIELD(Request, problem, POINTER_TO(&as_problem), OPTIONAL),
    FIELD(Request, flight, LIST_OF(&as_order)));

static const Schema as_outcome =
    RECORD(Outcome,
    FIELD(Outcome, ticket, &as_integer),
    FIELD(Outcome, result, &as_result));

const Schema as_reply =
    RECORD(Reply,
    FIELD(Reply, hardware, POINTER_TO(&as_hardware), OPTIONAL),
    FIELD(Reply, reference_ms, &as_measure, OPTIONAL),
    FIELD(Reply, outcomes, LIST_OF(&as_outcome)),
    FIELD(Reply, last_ticket, &as_integer),
    FIELD(Reply, warning, &as_text, OPTIONAL),
    FIELD(Reply, fatal, &as_flag, OPTIONAL),
    FIELD(Reply, complaint, POINTER_TO(&as_complaint), OPTIONAL));
