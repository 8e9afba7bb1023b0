#include "cli/counters.h"
#include "cli/project.h"
#include "cli/runs.h"
#include "formats/formats.h"
#include "report/explanation.h"

#include <stdio.h>
#include <string.h>

typedef struct {
    const char *job;
    const char *device; /* NULL for a recording */
    Size size;
    const char *no_counters; /* why, if there are none */
    Explanation explanation;
} Explained;

static const Schema as_explained =
    RECORD(Explained,
    FIELD(Explained, job, &as_text),
    FIELD(Explained, device, &as_text, OPTIONAL),
    FIELD(Explained, size, &as_size),
    FIELD(Explained, no_counters, &as_text, OPTIONAL),
    FIELD(Explained, explanation, &as_explanation, FLAT));

static void print_effects(const Explanation *self) {
    printf("\nOf the variance in log time, over %zu results:\n", self->passed);
    EACH(influence, self->parameters)
        printf("  %-32s %3.0f%%  its worst value takes %.2f times as long as its best\n",
               influence->name, 100 * influence->share, influence->factor);
    EACH(interaction, self->interactions) {
        SCOPED_ARENA(arena);
        printf("  %-32s %3.0f%%\n", text_join(&arena, interaction->names, " with "),
               100 * interaction->share);
    }
    printf("  %-32s %3.0f%%\n", "noise, and what the fit misses", 100 * self->unexplained);
}

/* A line of the table of the winner and the baseline. */
typedef struct {
    const char *label;
    size_t offset;
    double scale;
    const char *format;
    bool may_be_none; /* so 0 is worth showing, if this was measured on a GPU */
} Line;

#define OF_RESULT(member) offsetof(VariantProfile, finding.result.member)

static const Line portrait_lines[] = {
    {"time, ms", OF_RESULT(time_ms), 1, "%.4g"},
    {"threads in a block", OF_RESULT(threads), 1, "%.0f"},
    {"blocks", OF_RESULT(blocks), 1, "%.0f"},
    {"registers", OF_RESULT(registers), 1, "%.0f"},
    {"spilled bytes", OF_RESULT(local_bytes), 1, "%.0f", true},
    {"shared bytes", OF_RESULT(shared_bytes), 1, "%.0f", true},
    {"GB/s", offsetof(VariantProfile, bytes_per_s), 1e-9, "%.1f"},
    {"GFLOP/s", offsetof(VariantProfile, flops_per_s), 1e-9, "%.1f"},
    {"share of the roofline", offsetof(VariantProfile, roof_share), 100, "%.0f%%"},
    {"occupancy", OF_RESULT(occupancy), 100, "%.0f%%"},
};

static const Line counter_lines[] = {
    {"achieved occupancy", offsetof(Counters, occupancy), 100, "%.0f%%"},
    {"compute throughput", offsetof(Counters, compute), 100, "%.0f%%"},
    {"memory throughput", offsetof(Counters, memory), 100, "%.0f%%"},
    {"DRAM throughput", offsetof(Counters, dram), 100, "%.0f%%"},
    {"L1 hits", offsetof(Counters, l1_hits), 100, "%.0f%%"},
    {"L2 hits", offsetof(Counters, l2_hits), 100, "%.0f%%"},
    {"bank conflicts", offsetof(Counters, bank_conflicts), 1, "%.0f", true},
};

static void print_cells(const char *label, const char *winner, const char *baseline) {
    printf(baseline ? "  %-22s %24s %24s\n" : "  %-22s %24s\n", label, winner, baseline);
}

static void print_lines(const Line *lines, size_t count, const void *winner, const void *baseline,
                        bool on_gpu) {
    SCOPED_ARENA(arena);
    for (const Line *line = lines; line < lines + count; line++) {
        double left = *(const double *)((const char *)winner + line->offset) * line->scale;
        double right =
            baseline ? *(const double *)((const char *)baseline + line->offset) * line->scale : 0;
        if (left > 0 || right > 0 || (on_gpu && line->may_be_none))
            print_cells(line->label, arena_format(&arena, line->format, left),
                        baseline ? arena_format(&arena, line->format, right) : NULL);
    }
}

static const char *stall_text(const Counters *counters, size_t rank, Arena *arena) {
    const Stall *stall =
        counters && rank < counters->stalls.count ? &counters->stalls.items[rank] : NULL;
    return stall ? arena_format(arena, "%s %.0f%%", stall->name, 100 * stall->share) : NULL;
}

static void print_portraits(const VariantProfile *winner, const VariantProfile *baseline) {
    SCOPED_ARENA(arena);
    const Counters *other = baseline ? baseline->counters : NULL;
    putchar('\n');
    print_cells("", "winner", baseline ? "baseline" : NULL);
    print_lines(portrait_lines, COUNT_OF(portrait_lines), winner, baseline,
                winner->finding.result.registers > 0);
    if (winner->limited_by)
        print_cells("  which is limited by", winner->limited_by,
                    baseline ? baseline->limited_by : NULL);
    if (!winner->counters)
        return;
    print_lines(counter_lines, COUNT_OF(counter_lines), winner->counters, other, true);
    for (size_t i = 0; i < winner->counters->stalls.count; i++)
        print_cells(i ? "" : "warps wait for", stall_text(winner->counters, i, &arena),
                    stall_text(other, i, &arena));
}

static void print_account(const Explained *account, const char *place) {
    SCOPED_ARENA(arena);
    const Explanation *self = &account->explanation;
    printf("%s%s\n  winner:   %s\n", account->job, place,
           map_text(&arena, TYPED(as_settings, &self->winner->finding.config)));
    if (self->baseline)
        printf("  baseline: %s\n",
               map_text(&arena, TYPED(as_settings, &self->baseline->finding.config)));
    print_effects(self);
    print_portraits(self->winner, self->baseline);
    putchar('\n');
    if (self->bound)
        printf(self->intensity > 0 ? "The roof is that of %s, at %.3g operations for each byte.\n"
                                   : "The roof is that of %s.\n",
               self->bound, self->intensity);
    EACH(finding, self->front)
        printf("On the front: %.4g ms and %.4g mJ, with %s\n", finding->result.time_ms,
               finding->result.energy_mj, map_text(&arena, TYPED(as_settings, &finding->config)));
    EACH(sentence, self->advice)
        puts(*sentence);
    if (account->no_counters)
        printf("There are no hardware counters: %s.\n", account->no_counters);
}

static bool give(const Explained *account, const char *place, const Options *options,
                 Error *error) {
    if (!account->explanation.winner)
        return fail(error, ERROR_CHECK, "%s%s: no variant passed, so there is nothing to explain",
                    account->job, place);
    if (options->json)
        print_json(TYPED(as_explained, account));
    else
        print_account(account, place);
    return true;
}

static bool explain_recording(const Options *options, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED(recording_free) Recording recording = {0};
    if (!formats_read(&recording, options->operands.items[0], error))
        return false;
    Observations evidence = {&recording.parameters, recording_findings(&recording, &arena)};
    return give(
        &(Explained){options->operands.items[0], .explanation = explanation_of(&evidence, &arena)},
        "", options, error);
}

/* Counters go into the store, so that the report has them, and a machine with no GPU too. */
static bool explain_run(Invocation *invocation, Store *store, Run run, Error *error) {
    Arena *arena = &invocation->arena;
    const Job *job = invocation->job;
    Observations evidence;
    Error why = {0};
    size_t known = run.counters.count;
    if (!observations_gather(&evidence, job, store, &run, arena, error))
        return false;
    Explained account = {job->name, run.gpu, run.size,
                         .explanation = explanation_of(&evidence, arena)};
    const VariantProfile *portraits[] = {account.explanation.winner, account.explanation.baseline};
    for (size_t i = 0; i < COUNT_OF(portraits) && !account.no_counters; i++)
        if (portraits[i] && !portraits[i]->counters)
            account.no_counters =
                invocation->options->no_counters ? "none are stored"
                : counters_read(invocation, &run, portraits[i]->finding.config, &why) ? NULL
                                                                                      : why.message;
    if (!process_check(error) || (run.counters.count > known && !store_set_run(store, &run, error)))
        return false;
    if (run.counters.count > known)
        account.explanation = explanation_of(&evidence, arena);
    return give(&account,
                arena_format(arena, ", %s, on %s%s", job_size_text(job, arena, run.size), run.gpu,
                             gpu_is_host(&run.device.facts) ? " (these are CPU times)" : ""),
                invocation->options, error);
}

static bool run_explain(const Options *options, Error *error) {
    SCOPED(project_close) Project project = {0};
    Invocation *invocation = NULL;
    Store *store = NULL;
    const Run *run = NULL;
    if (!strcasestr(options->operands.items[0], ".lua"))
        return explain_recording(options, error);
    bool explained = project_open(&project, options, error) &&
                     (invocation = project_only_job(&project, error)) &&
                     (run = runs_chosen(invocation, "explaining", &store, error)) &&
                     explain_run(invocation, store, *run, error);
    store_close(store);
    return explained;
}

const Subcommand command_explain = {
    "explain",
    "SCRIPT",
    TAKES_OUT | TAKES_SCRIPT | TAKES_DEVICE | TAKES_JSON | FOR_EXPLAIN,
    "Says why the winner wins, from the stored results or from a recording",
    "tuning/matmul.lua --size m=4096,k=4096",
    run_explain,
};
