#include "device/check.h"

#include <string.h>

_Static_assert((int)GS_MAX_OUTPUTS == GS_MAX_ARGUMENTS, "any argument may be an output");

static void watch(Check *check, size_t position, gs_region region) {
    check->owners[check->region_count] = (unsigned char)position;
    check->berth->list.regions[check->region_count++] = region;
}

static gs_address given_of(const Slot *slot) {
    return slot->fresh ? slot->fresh : slot->data;
}

void check_open(Check *check, Bench *bench, Berth *berth, Arguments arguments, bool compares) {
    *check = (Check){bench, berth, arguments};
    berth->report.broken_inverted = 0;
    EACH(argument, arguments) {
        size_t i = POSITION(argument, arguments);
        const Slot *slot = &bench->slots[i];
        size_t bytes = argument_bytes(argument);
        if (slot->block) {
            watch(check, i, (gs_region){slot->block, slot->data - slot->block, guard_pattern(i)});
            watch(check, i, (gs_region){slot->data + bytes, GUARD_BYTES, guard_pattern(i)});
        }
        if (argument_is(argument, GS_DATA))
            watch(check, i, (gs_region){given_of(slot), bytes, .sum = slot->given_checksum});
        if (slot->want)
            watch(check, i,
                  (gs_region){slot->want, argument_bytes(&bench->problem.arguments.items[i]),
                              .sum = slot->want_checksum});
        if (slot->want && compares)
            berth->list.outputs[check->output_count++] =
                (gs_output){slot->data, slot->want, (gs_bits)argument->count.number, argument->rule,
                            argument->type};
    }
}

static int run(const Bench *bench, int checker, size_t rows, void **parameters) {
    gs_shape shape = {.grid = {bench->timer.sm_count * 8, (int64_t)rows, 1}, .block = {256, 1, 1}};
    if (bench->driver.is_host || checker == PUBLISH)
        shape = (gs_shape){.grid = {1, (int64_t)rows, 1},
                           .block = {bench->driver.is_host ? 1 : 32, 1, 1}};
    return gs_enqueue(&bench->driver, NULL, bench->checkers[checker], &shape, parameters);
}

static int update(Bench *bench, size_t offset, const Checklist *list, size_t bytes) {
    char *listed = (char *)&bench->listed + offset;
    const char *wanted = (const char *)list + offset;
    if (memcmp(listed, wanted, bytes) == 0)
        return 0;
    memcpy(listed, wanted, bytes);
    return bench->driver.upload(bench->list + offset, wanted, bytes, NULL);
}

static int run_checksums(const Check *check) {
    Bench *bench = check->bench;
    const Checklist *list = &check->berth->list;
    GS_TRY(
        update(bench, offsetof(Checklist, regions), list, check->region_count * sizeof(gs_region)));
    GS_TRY(
        update(bench, offsetof(Checklist, outputs), list, check->output_count * sizeof(gs_output)));
    return run(bench, CHECKSUM, check->region_count, (void *[]){&bench->list, &bench->totals});
}

static int run_sum(const Bench *bench, gs_address data, gs_output output, size_t number) {
    gs_address sums = bench->totals + offsetof(gs_totals, findings) + number * sizeof(gs_findings) +
                      offsetof(gs_findings, got);
    output.got = data;
    return run(bench, SUM, 1, (void *[]){&output, &sums});
}

/* The argument that an output of the list stands for. */
static size_t position_of(const Check *check, const gs_output *output) {
    size_t position = 0;
    while (check->bench->slots[position].want != output->want)
        position++;
    return position;
}

int check_remember(Bench *bench) {
    static gs_totals totals;
    const gs_driver *driver = &bench->driver;
    const Checklist *list = &bench->berths->list;
    Check check;
    check_open(&check, bench, bench->berths, bench->problem.arguments, true);
    GS_TRY(driver->set8(bench->totals, 0, sizeof totals, NULL));
    GS_TRY(run_checksums(&check));
    for (size_t i = 0; i < check.output_count; i++)
        GS_TRY(run_sum(bench, list->outputs[i].want, list->outputs[i], i));
    GS_TRY(driver->download(&totals, bench->totals, sizeof totals, NULL));
    GS_TRY(driver->set8(bench->totals, 0, sizeof totals, NULL));
    GS_TRY(driver->stream_wait(NULL));
    for (size_t i = 0; i < check.region_count; i++) {
        Slot *slot = &bench->slots[check.owners[i]];
        if (!list->regions[i].pattern)
            *(list->regions[i].start == slot->want ? &slot->want_checksum : &slot->given_checksum) =
                totals.sums[i];
    }
    for (size_t i = 0; i < check.output_count; i++)
        bench->slots[position_of(&check, &list->outputs[i])].want_sums = totals.findings[i].got;
    return 0;
}

/* Where no NaN is wanted, a real's poison is all ones, and nothing need be read. */
int check_poison(Check *check) {
    const Bench *bench = check->bench;
    for (size_t i = 0; i < check->output_count; i++) {
        gs_output output = check->berth->list.outputs[i];
        size_t position = position_of(check, &output);
        unsigned char byte = gs_is_real(output.type) && !bench->slots[position].want_sums.not_finite
                                 ? 0xFF
                                 : gs_blanket_poison(output.type, output.rule, check->poisonings);
        if (check->arguments.items[position].kind == GS_OUTPUT && output.count)
            GS_TRY(byte ? bench->driver.set8(output.got, byte,
                                             output.count * gs_size_of(output.type), NULL)
                        : run(bench, SPOIL, 1, (void *[]){&output}));
    }
    check->poisonings++;
    return 0;
}

int check_enqueue(const Check *check, int64_t next_ticket) {
    Bench *bench = check->bench;
    gs_address outputs = bench->list + offsetof(Checklist, outputs);
    gs_report *report = &check->berth->report;
    size_t counts[] = {check->region_count, check->output_count};
    for (size_t i = 0; i < check->output_count; i++) { /* first, while the output is in the cache */
        gs_output output = check->berth->list.outputs[i];
        gs_address tally = bench->totals + offsetof(gs_totals, findings) + i * sizeof(gs_findings);
        GS_TRY(gs_blanket_poison(output.type, output.rule, 0)
                   ? run_sum(bench, output.got, output, i)
                   : run(bench, COMPARE, 1, (void *[]){&output, &tally}));
    }
    GS_TRY(run_checksums(check));
    return run(bench, PUBLISH, 1,
               (void *[]){&bench->list, &counts[0], &outputs, &counts[1], &bench->totals, &report,
                          &bench->pulse, &next_ticket});
}

static bool is_judged_on_cpu(gs_rule rule) {
    return rule.comparison == GS_IN_ANY_ORDER || rule.comparison == GS_BY_FUNCTION;
}

bool check_needs_outputs(const Check *check) {
    for (size_t i = 0; i < check->output_count; i++)
        if (is_judged_on_cpu(check->berth->list.outputs[i].rule))
            return true;
    return false;
}

static int judge_on_cpu(const Bench *bench, gs_output output, gs_verdict *verdict, bool *passed) {
    SCOPED_BUFFER(got);
    SCOPED_BUFFER(want);
    size_t bytes = output.count * gs_size_of(output.type);
    GS_TRY(bench->driver.download(buffer_extend(&got, bytes), output.got, bytes, NULL));
    GS_TRY(bench->driver.download(buffer_extend(&want, bytes), output.want, bytes, NULL));
    GS_TRY(bench->driver.stream_wait(NULL));
    *passed = gs_verdict_compare(verdict, got.data, want.data, output.count);
    return 0;
}

static const Miss *miss_of(const gs_verdict *verdict, Arena *arena) {
    const gs_tally *tally = &verdict->findings.tally;
    Miss miss = {verdict->name,
                 tally->worst,
                 tally->rel < 1 ? tally->rel : 0,
                 tally->abs,
                 gs_verdict_norm(verdict),
                 (double)tally->wrong / (double)verdict->count};
    if (verdict->rule.comparison == GS_BY_NORM)
        miss.rel = miss.abs = miss.share = 0;
    bool is_measured = tally->worst > 0 && !tally->unwritten && !tally->not_finite &&
                       miss.norm * 0 == 0 && !verdict->judge;
    return is_measured ? arena_copy(arena, &miss, sizeof miss) : NULL;
}

static int judge_output(const Check *check, size_t number, Result *result, Arena *arena) {
    gs_output output = check->berth->list.outputs[number];
    size_t position = position_of(check, &output);
    const Slot *slot = &check->bench->slots[position];
    gs_verdict verdict = {check->arguments.items[position].name,
                          output.type,
                          output.rule,
                          slot->judge,
                          output.count,
                          slot->want_sums,
                          check->berth->report.findings[number]};
    bool passed = output.rule.comparison == GS_IN_ANY_ORDER &&
                  verdict.findings.got.multiset == verdict.want.multiset;
    if (!is_judged_on_cpu(output.rule))
        passed = gs_verdict_reach(&verdict);
    else if (!passed)
        GS_TRY(judge_on_cpu(check->bench, output, &verdict, &passed));
    if (!passed) {
        result_set_failure(result, arena, STATUS_WRONG, "%s", verdict.complaint);
        result->miss = miss_of(&verdict, arena);
    }
    return 0;
}

int check_judge(const Check *check, Result *result, Arena *arena) {
    size_t broken = ~check->berth->report.broken_inverted;
    if (broken < check->region_count) {
        gs_address start = check->berth->list.regions[broken].start;
        const Slot *slot = &check->bench->slots[check->owners[broken]];
        const char *offence = start == slot->block                         ? "before the start of"
                              : check->berth->list.regions[broken].pattern ? "past the end of"
                              : start == slot->data
                                  ? "to the input"
                                  : "far outside its buffers, into the tuner's copy of";
        result_set_failure(result, arena, STATUS_OVERRUN, "it wrote %s '%s'", offence,
                           check->arguments.items[check->owners[broken]].name);
    }
    for (size_t i = 0; i < check->output_count && result->status == STATUS_OK; i++)
        GS_TRY(judge_output(check, i, result, arena));
    return 0;
}
