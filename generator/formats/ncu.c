#include "formats/ncu.h"

#include "formats/sheet.h"

#include <stdlib.h>
#include <string.h>

#define DURATION "gpu__time_duration.sum"
#define STALL_START "smsp__average_warps_issue_stalled_"
#define STALL_END "_per_issue_active.ratio"

enum { CHIEF_STALLS = 3 };

static const struct {
    const char *name;
    size_t offset;
    double scale;
} metrics[] = {
    {DURATION, offsetof(Counters, time_ms), 1e-6},
    {"sm__throughput.avg.pct_of_peak_sustained_elapsed", offsetof(Counters, compute), 0.01},
    {"gpu__compute_memory_throughput.avg.pct_of_peak_sustained_elapsed", offsetof(Counters, memory),
     0.01},
    {"dram__throughput.avg.pct_of_peak_sustained_elapsed", offsetof(Counters, dram), 0.01},
    {"l1tex__t_sector_hit_rate.pct", offsetof(Counters, l1_hits), 0.01},
    {"lts__t_sector_hit_rate.pct", offsetof(Counters, l2_hits), 0.01},
    {"sm__warps_active.avg.pct_of_peak_sustained_active", offsetof(Counters, occupancy), 0.01},
    {"l1tex__data_bank_conflicts_pipe_lsu_mem_shared.sum", offsetof(Counters, bank_conflicts), 1},
};

/* Left to itself, it would lock the card's clocks. */
Strings ncu_options(Arena *arena) {
    Strings names = {0};
    Strings options = {0};
    for (size_t i = 0; i < COUNT_OF(metrics); i++)
        strings_add(&names, arena, metrics[i].name);
    strings_add(&names, arena, "regex:" STALL_START ".*" STALL_END);
    strings_extend(&options, arena,
                   STRINGS("--clock-control", "none", "--csv", "--page", "raw", "--print-units",
                           "base", "--metrics", text_join(arena, names, ",")));
    return options;
}

typedef struct {
    Strings header;
    Counters *longest;
    Arena *arena;
} Reading;

/* Commas part the thousands. 0 for "n/a". */
static double number_in(const char *cell) {
    SCOPED_ARENA(arena);
    return strtod(text_join(&arena, text_split(&arena, cell, ","), ""), NULL);
}

static int by_share(const void *left, const void *right) {
    double gap = ((const Stall *)right)->share - ((const Stall *)left)->share;
    return (gap > 0) - (gap < 0);
}

/* A warp that is "selected" issues its instruction, which is no stall. */
static void add_stalls(const Reading *reading, Strings cells, Counters *counters) {
    double total = 0;
    for (size_t i = 0; i < LESSER(cells.count, reading->header.count); i++) {
        const char *name = reading->header.items[i];
        if (!text_starts_with(name, STALL_START) || !text_ends_with(name, STALL_END))
            continue;
        name = arena_copy(reading->arena, name + strlen(STALL_START),
                          strlen(name) - strlen(STALL_START STALL_END));
        total += number_in(cells.items[i]);
        if (!text_equal(name, "selected") && number_in(cells.items[i]) > 0)
            *LIST_ADD(reading->arena, &counters->stalls) = (Stall){name, number_in(cells.items[i])};
    }
    EACH(stall, counters->stalls)
        stall->share /= total;
    if (counters->stalls.count)
        qsort(counters->stalls.items, counters->stalls.count, sizeof(Stall), by_share);
    counters->stalls.count = LESSER(counters->stalls.count, CHIEF_STALLS);
}

static bool take_row(void *context, const SheetRow *row, Error *error) {
    Reading *reading = context;
    Counters counters = {reading->longest->config};
    (void)error;
    if (!reading->header.count) {
        reading->header = row->cells;
        schema_own(&as_strings, &reading->header, reading->arena);
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(metrics); i++) {
        size_t column = (size_t)strings_find(reading->header, metrics[i].name);
        if (column < row->cells.count)
            *(double *)((char *)&counters + metrics[i].offset) =
                number_in(row->cells.items[column]) * metrics[i].scale;
    }
    add_stalls(reading, row->cells, &counters);
    if (counters.time_ms > reading->longest->time_ms)
        *reading->longest = counters;
    return true;
}

static bool is_header(Strings row, Strings next) {
    (void)next;
    return strings_find(row, DURATION) >= 0;
}

bool ncu_read(const char *output, Counters *counters, Arena *arena, Error *error) {
    const char *complaint = strstr(output, "==ERROR== ");
    const char *table = strstr(output, "\"ID\",");
    if (strstr(output, "ERR_NVGPUCTRPERM"))
        return fail(error, ERROR_MISSING,
                    "the driver keeps them from this user (ERR_NVGPUCTRPERM); an administrator can "
                    "allow them");
    if (complaint)
        return fail(error, ERROR_MISSING, "ncu says: %.*s", (int)strcspn(complaint + 10, "\n"),
                    complaint + 10);
    return sheet_read(table ? table : "", "ncu's output",
                      (SheetReader){is_header, "it has no table of counters", take_row,
                                    &(Reading){.longest = counters, .arena = arena}},
                      error) &&
           (counters->time_ms > 0 || fail(error, ERROR_MISSING, "ncu profiled no kernel"));
}
