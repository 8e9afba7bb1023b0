#include "model/dispatch.h"

const Schema as_size_record = RECORD(SizeRecord,
    FIELD(SizeRecord, size, &as_size),
    FIELD(SizeRecord, variant, &as_integer),
    FIELD(SizeRecord, share, &as_measure),
    FIELD(SizeRecord, held_out, &as_flag),
    FIELD(SizeRecord, searched, &as_flag, OPTIONAL),
    FIELD(SizeRecord, speedup, &as_measure, OPTIONAL));

static const Schema as_speedup_at =
    RECORD(SpeedupAt,
    FIELD(SpeedupAt, speedup, &as_measure),
    FIELD(SpeedupAt, size, &as_size));

const Schema as_dispatch = RECORD(Dispatch,
    FIELD(Dispatch, inputs, &as_digest),
    FIELD(Dispatch, rule, &as_dispatch_rule, FLAT),
    FIELD(Dispatch, score, &as_measure),
    FIELD(Dispatch, worst, &as_measure),
    FIELD(Dispatch, worst_size, &as_size),
    FIELD(Dispatch, nearest_score, &as_measure),
    FIELD(Dispatch, portfolio_score, &as_measure, OPTIONAL),
    FIELD(Dispatch, fitted_sizes, &as_integer),
    FIELD(Dispatch, scored_sizes, &as_integer),
    FIELD(Dispatch, speedup, &as_measure, OPTIONAL),
    FIELD(Dispatch, least, POINTER_TO(&as_speedup_at), OPTIONAL),
    FIELD(Dispatch, most, POINTER_TO(&as_speedup_at), OPTIONAL));
