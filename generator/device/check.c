#include "device/check.h"

#include <string.h>

enum { SHOWN_MISMATCHES = 4, SHOWN_WINDOW = 1024 };

void check_watch(Bench *bench, size_t argument, gs_address start, size_t bytes,
                 const char *offence) {
    size_t at = bench->watched.count++;
    bench->watched.extent[at] = (gs_region){start, bytes};
    bench->watched.argument[at] = argument;
    bench->watched.offence[at] = offence;
}

void check_watch_guards(Bench *bench, size_t argument, const Guarded *guarded) {
    check_watch(bench, argument, guarded->block, guarded->data - guarded->block,
                "before the start of");
    check_watch(bench, argument, guarded->data + guarded->bytes, GUARD_BYTES, "past the end of");
}

static int run_helper(const Bench *bench, void *kernel, int64_t rows, void **parameters) {
    gs_shape shape = {.grid = {bench->timer.sm_count * 4, rows, 1}, .block = {256, 1, 1}};
    if (bench->driver.is_host)
        shape = (gs_shape){.grid = {1, rows, 1}, .block = {1, 1, 1}};
    return gs_enqueue(&bench->driver, NULL, kernel, &shape, parameters);
}

static int gather(const Bench *bench, size_t first_region, bool compare, Evidence *findings) {
    const gs_driver *driver = &bench->driver;
    gs_address regions = bench->regions + first_region * sizeof(gs_region);
    gs_address sums = bench->findings + offsetof(Evidence, sums) + first_region * sizeof(gs_bits);
    GS_TRY(driver->set8(bench->findings, 0, sizeof *findings, NULL));
    GS_TRY(run_helper(bench, bench->checksum, (int64_t)(bench->watched.count - first_region),
                      (void *[]){&regions, &sums}));
    for (size_t i = 0; compare && i < bench->problem.arguments.count; i++) {
        Argument argument = bench->problem.arguments.items[i];
        Slot slot = bench->slots[i];
        gs_address found = bench->findings + i * sizeof(gs_mismatches);
        if (gs_kind_is(argument.kind, GS_CHECKED))
            GS_TRY(run_helper(bench, bench->compare, 1,
                              (void *[]){&slot.live.data, &slot.want, &argument.count.number,
                                         &argument.type, &argument.tolerance, &found}));
    }
    GS_TRY(driver->download(findings, bench->findings, sizeof *findings, NULL));
    return driver->stream_wait(NULL);
}

int check_remember(Bench *bench, size_t first) {
    Evidence findings;
    if (first == bench->watched.count)
        return 0;
    GS_TRY(bench->driver.upload(bench->regions, bench->watched.extent,
                                bench->watched.count * sizeof(gs_region), NULL));
    GS_TRY(gather(bench, first, false, &findings));
    memcpy(&bench->watched.sums[first], &findings.sums[first],
           (bench->watched.count - first) * sizeof(gs_bits));
    return 0;
}

int check_poison(const Bench *bench) {
    for (size_t i = 0; i < bench->problem.arguments.count; i++) {
        Argument argument = bench->problem.arguments.items[i];
        Slot slot = bench->slots[i];
        if (argument.kind == GS_OUTPUT)
            GS_TRY(run_helper(
                bench, bench->spoil, 1,
                (void *[]){&slot.live.data, &slot.want, &argument.count.number, &argument.type}));
    }
    return 0;
}

static void describe_mismatch(Buffer *text, const Argument *argument, size_t index, gs_bits got,
                              gs_bits want) {
    char got_text[32];
    char want_text[32];
    gs_format_element(got_text, argument->type, got);
    gs_format_element(want_text, argument->type, want);
    gs_bits poison =
        gs_poison(argument->type, want) & ~0ULL >> (64 - 8 * gs_size_of(argument->type));
    buffer_format(text, "\n%s[%zu] is %s%s, expected %s", argument->name, index, got_text,
                  argument->kind == GS_OUTPUT && got == poison ? " (never written)" : "",
                  want_text);
}

/* Only a small window round the first mismatch crosses the bus. */
static int describe_mismatches(const Bench *bench, size_t position, gs_mismatches found,
                               Buffer *text) {
    const Argument *argument = &bench->problem.arguments.items[position];
    size_t first = ~found.first_inverted;
    size_t count = LESSER((size_t)argument->count.number - first, SHOWN_WINDOW);
    size_t size = gs_size_of(argument->type);
    gs_bits got[SHOWN_WINDOW];
    gs_bits want[SHOWN_WINDOW];
    GS_TRY(bench->driver.download(got, bench->slots[position].live.data + first * size,
                                  count * size, NULL));
    GS_TRY(bench->driver.download(want, bench->slots[position].want + first * size, count * size,
                                  NULL));
    GS_TRY(bench->driver.stream_wait(NULL));
    buffer_format(text, "%llu of the %zu values of '%s' are wrong:", found.count,
                  (size_t)argument->count.number, argument->name);
    for (size_t i = 0, shown = 0; i < count && shown < SHOWN_MISMATCHES; i++) {
        gs_bits got_bits = gs_load(argument->type, got, i);
        gs_bits want_bits = gs_load(argument->type, want, i);
        if (!gs_agree(argument->type, got_bits, want_bits, argument->tolerance) && ++shown)
            describe_mismatch(text, argument, first + i, got_bits, want_bits);
    }
    return 0;
}

int check_launch(const Bench *bench, const Plan *plan, bool compare, Result *result, Arena *arena) {
    Evidence findings;
    GS_TRY(gather(bench, 0, compare, &findings));
    for (size_t i = 0; i < bench->watched.count && result->status == STATUS_OK; i++)
        if (findings.sums[i] != bench->watched.sums[i])
            result_set_failure(result, arena, STATUS_OVERRUN, "it wrote %s '%s'",
                               bench->watched.offence[i],
                               plan->arguments.items[bench->watched.argument[i]].name);
    for (size_t i = 0; i < bench->problem.arguments.count && result->status == STATUS_OK; i++)
        if (findings.mismatches[i].count) {
            SCOPED_BUFFER(text);
            GS_TRY(describe_mismatches(bench, i, findings.mismatches[i], &text));
            result_set_failure(result, arena, STATUS_WRONG, "%s", text.data);
        }
    return 0;
}
