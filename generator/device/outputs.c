#include "device/outputs.h"

#include "device/check.h"

#include <math.h>

/* Checks outputs that hold the right values, or else zeros, as if a launch had left them. */
static int check_stand_ins(Check *check, Bench *bench, bool are_right) {
    check_open(check, bench, bench->check_slots, bench->problem.arguments, true);
    for (size_t i = 0; i < check->output_count; i++) {
        gs_output output = check->check_slot->list.outputs[i];
        size_t bytes = output.count * gs_size_of(output.type);
        if (bytes)
            GS_TRY(are_right ? bench->driver.copy(output.got, output.want, bytes, NULL)
                             : bench->driver.set8(output.got, 0, bytes, NULL));
    }
    GS_TRY(check_enqueue(check, RUNNING_UNKNOWN));
    return bench->driver.stream_wait(NULL);
}

static bool can_refuse_itself(const Bench *bench) {
    EACH(argument, bench->problem.arguments)
        if (argument->rule.comparison == GS_BY_FUNCTION || argument->rule.comparison == GS_BY_TOTAL)
            return true;
    return false;
}

bool outputs_accept_reference(Bench *bench, Error *error) {
    SCOPED_ARENA(arena);
    Result result = {0};
    Check check;
    if (!can_refuse_itself(bench))
        return true;
    int status = check_stand_ins(&check, bench, true);
    return bench_succeeded(bench, status ? status : check_judge(&check, &result, &arena), error) &&
           (result.status == STATUS_OK ||
            fail(error, ERROR_CHECK,
                 "the comparison refuses the reference's own output, so no variant could pass: "
                 "%s\nA function for gs.c_compare gives other than 0 to accept an output, and a "
                 "gs.total must be finite",
                 result.message));
}

/* Equal elements have equal hashes, so the sum of theirs is a multiple of the first one's. */
static int describe(Check *check, size_t number, OutputFacts *facts, Arena *arena) {
    const Bench *bench = check->bench;
    gs_output output = check->check_slot->list.outputs[number];
    size_t position = check_position_of(check, &output);
    const gs_sums *all = &bench->slots[position].want_sums;
    gs_bits element[2] = {0};
    gs_sums first = {0};
    Result on_zeros = {0};
    if (output.count)
        GS_TRY(bench->driver.download(element, output.want, gs_size_of(output.type), NULL));
    GS_TRY(bench->driver.stream_wait(NULL));
    GS_TRY(check_judge_output(check, number, &on_zeros, arena));
    gs_sums_add(&first, output.type, element, 0);
    *facts = (OutputFacts){position,
                           all->not_finite,
                           .is_zero = all->nonzero == 0,
                           .is_uniform = all->multiset == first.multiset * output.count,
                           .zeros_pass = on_zeros.status == STATUS_OK,
                           .hash = (int64_t)first.multiset,
                           .checksum = (int64_t)bench->slots[position].want_checksum,
                           .abs = output.rule.abs};
    if (output.rule.comparison == GS_BY_NORM && output.count)
        facts->spread = output.rule.rel * sqrt(all->squares / (double)output.count);
    return 0;
}

bool outputs_describe(Bench *bench, ProblemFacts *facts, Arena *arena, Error *error) {
    Check check;
    int status = check_stand_ins(&check, bench, false);
    for (size_t i = 0; !status && i < check.output_count; i++)
        status = describe(&check, i, LIST_ADD(arena, facts), arena);
    return bench_succeeded(bench, status, error);
}
