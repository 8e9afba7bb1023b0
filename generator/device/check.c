#include "device/check.h"

#include <math.h>
#include <stdio.h>
#include <string.h>

/* A miss may be rounding if it is within this share of the mean right value, or so many times the
 * norm that is allowed. */
#define CLOSE_SHARE 0.02
#define CLOSE_NORMS 4

_Static_assert((int)GS_MAX_OUTPUTS == GS_MAX_ARGUMENTS, "any argument may be an output");

static void watch(Check *check, size_t position, gs_region region) {
    check->owners[check->region_count] = (unsigned char)position;
    check->check_slot->list.regions[check->region_count++] = region;
}

static gs_address given_of(const Slot *slot) {
    return slot->fresh ? slot->fresh : slot->data;
}

void check_open(Check *check, Bench *bench, CheckSlot *check_slot, Arguments arguments,
                bool compares) {
    *check = (Check){bench, check_slot, arguments};
    check_slot->report.broken_inverted = 0;
    EACH(argument, arguments) {
        size_t i = POSITION(argument, arguments);
        const Slot *slot = &bench->slots[i];
        size_t bytes = argument_bytes(argument);
        if (slot->block) {
            watch(check, i, (gs_region){slot->block, slot->data - slot->block, slot->pattern});
            watch(check, i,
                  (gs_region){slot->data + bytes, slot_tail_bytes(slot, bytes), slot->pattern});
        }
        if (argument_is(argument, GS_DATA))
            watch(check, i, (gs_region){given_of(slot), bytes, .sum = slot->given_checksum});
        if (slot->want)
            watch(check, i,
                  (gs_region){slot->want, argument_bytes(&bench->problem.arguments.items[i]),
                              .sum = slot->want_checksum});
        if (slot->want && compares)
            check_slot->list.outputs[check->output_count++] =
                (gs_output){slot->data, slot->want, (gs_bits)argument->count.number, slot->rule,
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
    const Checklist *list = &check->check_slot->list;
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

size_t check_position_of(const Check *check, const gs_output *output) {
    size_t position = 0;
    while (check->bench->slots[position].want != output->want)
        position++;
    return position;
}

int check_remember(Bench *bench) {
    static gs_totals totals;
    const gs_driver *driver = &bench->driver;
    const Checklist *list = &bench->check_slots->list;
    Check check;
    check_open(&check, bench, bench->check_slots, bench->problem.arguments, true);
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
    for (size_t i = 0; i < check.output_count; i++) {
        size_t position = check_position_of(&check, &list->outputs[i]);
        const Argument *argument = &bench->problem.arguments.items[position];
        Slot *slot = &bench->slots[position];
        slot->want_sums = totals.findings[i].got;
        slot->rule = gs_rule_scaled(argument->rule, argument->type, &slot->want_sums);
    }
    return 0;
}

/* A comparison of the user's may accept a small integer that happens to equal the poison. */
static bool needs_two_poisons(gs_output output) {
    return output.rule.comparison == GS_BY_FUNCTION && !gs_is_real(output.type) &&
           gs_size_of(output.type) <= 2;
}

/* 0 where each element needs a poison of its own. */
static unsigned char poison_byte(const Check *check, gs_output output, size_t launch) {
    const Slot *slot = &check->bench->slots[check_position_of(check, &output)];
    if (needs_two_poisons(output))
        return launch % 2 ? 0x5A : 0xA5;
    if (gs_is_real(output.type) && !slot->want_sums.not_finite)
        return 0xFF; /* which is a NaN */
    return gs_blanket_poison(output.type, output.rule, launch);
}

int check_poison(Check *check) {
    const Bench *bench = check->bench;
    for (size_t i = 0; i < check->output_count; i++) {
        gs_output output = check->check_slot->list.outputs[i];
        size_t position = check_position_of(check, &output);
        unsigned char byte = poison_byte(check, output, check->poisonings);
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
    gs_report *report = &check->check_slot->report;
    size_t counts[] = {check->region_count, check->output_count};
    for (size_t i = 0; i < check->output_count; i++) { /* first, while the output is in the cache */
        gs_output output = check->check_slot->list.outputs[i];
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
        if (is_judged_on_cpu(check->check_slot->list.outputs[i].rule))
            return true;
    return false;
}

/* The first element that held the poison after two launches in a row, or `count` if none did. */
static size_t first_unwritten(Check *check, size_t number, const void *got, Arena *arena) {
    gs_output output = check->check_slot->list.outputs[number];
    gs_bits poison = (gs_bits)poison_byte(check, output, check->poisonings - 1) *
                     (gs_size_of(output.type) == 1 ? 1U : 0x0101U);
    size_t first = output.count;
    if (!check->suspects[number])
        check->suspects[number] = arena_new(arena, output.count, sizeof(bool));
    for (size_t i = output.count; i--;) {
        bool is_poison = gs_load(output.type, got, i) == poison;
        first = is_poison && check->suspects[number][i] ? i : first;
        check->suspects[number][i] = is_poison;
    }
    return first;
}

static int judge_on_cpu(Check *check, size_t number, gs_verdict *verdict, bool *passed,
                        Arena *arena) {
    SCOPED_BUFFER(got);
    SCOPED_BUFFER(want);
    const gs_driver *driver = &check->bench->driver;
    gs_output output = check->check_slot->list.outputs[number];
    size_t bytes = output.count * gs_size_of(output.type);
    GS_TRY(driver->download(buffer_extend(&got, bytes), output.got, bytes, NULL));
    GS_TRY(driver->download(buffer_extend(&want, bytes), output.want, bytes, NULL));
    GS_TRY(driver->stream_wait(NULL));
    bool is_poisoned = check->arguments.items[check_position_of(check, &output)].kind == GS_OUTPUT;
    size_t unwritten = is_poisoned && check->poisonings && needs_two_poisons(output)
                           ? first_unwritten(check, number, got.data, arena)
                           : output.count;
    if (unwritten < output.count)
        snprintf(verdict->complaint, sizeof verdict->complaint, "%s[%zu] was never written",
                 verdict->name, unwritten);
    *passed =
        unwritten == output.count && gs_verdict_compare(verdict, got.data, want.data, output.count);
    return 0;
}

static bool is_close(const gs_verdict *verdict) {
    const gs_sums *want = &verdict->want;
    gs_rule rule = verdict->rule;
    if (rule.rel == 0 && rule.abs == 0)
        return false;
    if (rule.comparison == GS_BY_NORM)
        return gs_verdict_norm(verdict) <= CLOSE_NORMS * rule.rel;
    return rule.comparison == GS_BY_TOTAL
               ? gs_verdict_error(verdict) <= CLOSE_SHARE * want->magnitudes
               : verdict->findings.tally.abs * (double)GREATER(want->nonzero, 1) <=
                     CLOSE_SHARE * want->magnitudes;
}

static const Miss *miss_of(const gs_verdict *verdict, Arena *arena) {
    const gs_tally *tally = &verdict->findings.tally;
    gs_comparison comparison = verdict->rule.comparison;
    Miss miss = {verdict->name, gs_verdict_error(verdict), .close = is_close(verdict)};
    if (comparison != GS_BY_TOTAL && comparison != GS_BY_FUNCTION && verdict->want.squares > 0)
        miss.norm = gs_verdict_norm(verdict);
    if (comparison == GS_BY_ELEMENT || comparison == GS_IN_ANY_ORDER) {
        miss.rel = tally->rel < 1 ? tally->rel : 0;
        miss.abs = tally->abs;
        miss.share = (double)tally->wrong / (double)verdict->count;
    }
    bool is_measured = miss.error > 0 && isfinite(miss.error) && isfinite(miss.norm) &&
                       !tally->unwritten && !tally->not_finite &&
                       verdict->findings.got.not_finite <= verdict->want.not_finite;
    return is_measured ? arena_copy(arena, &miss, sizeof miss) : NULL;
}

int check_judge_output(Check *check, size_t number, Result *result, Arena *arena) {
    gs_output output = check->check_slot->list.outputs[number];
    size_t position = check_position_of(check, &output);
    const Slot *slot = &check->bench->slots[position];
    gs_verdict verdict = {check->arguments.items[position].name,
                          output.type,
                          output.rule,
                          slot->judge,
                          output.count,
                          slot->want_sums,
                          check->check_slot->report.findings[number]};
    bool passed = output.rule.comparison == GS_IN_ANY_ORDER &&
                  verdict.findings.got.multiset == verdict.want.multiset;
    if (!is_judged_on_cpu(output.rule))
        passed = gs_verdict_reach(&verdict);
    else if (!passed)
        GS_TRY(judge_on_cpu(check, number, &verdict, &passed, arena));
    if (!passed) {
        result_set_failure(result, arena, STATUS_WRONG, "%s", verdict.complaint);
        result->miss = miss_of(&verdict, arena);
    }
    return 0;
}

static const char *offence_in(const gs_region *region, const Slot *slot) {
    if (region->pattern)
        return region->start < slot->data ? "before the start of" : "past the end of";
    return region->start == slot->data ? "to the input"
                                       : "far outside its buffers, into the tuner's copy of";
}

int check_judge(Check *check, Result *result, Arena *arena) {
    size_t broken = ~check->check_slot->report.broken_inverted;
    if (broken < check->region_count) {
        size_t owner = check->owners[broken];
        result_set_failure(
            result, arena, STATUS_OVERRUN, "it wrote %s '%s'",
            offence_in(&check->check_slot->list.regions[broken], &check->bench->slots[owner]),
            check->arguments.items[owner].name);
    }
    for (size_t i = 0; i < check->output_count && result->status == STATUS_OK; i++)
        GS_TRY(check_judge_output(check, i, result, arena));
    return 0;
}
