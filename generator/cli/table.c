/* A size's summary, as a table. */
#include "cli/summary.h"

#include <stdio.h>
#include <string.h>

enum { SHOWN_RUNNERS_UP = 3 };

typedef struct {
    const Job *job;
    Work work;
    double peak_share; /* of the limiting peak, for a launch that takes 1 ms */
    double baseline_ms;
    bool has_resources;
} Columns;

static void print_cell(bool wanted, bool heading, const char *title, int digits, double value,
                       const char *unit) {
    if (wanted && heading)
        printf(" %9s", title);
    else if (wanted)
        printf(" %*.*f%s", 9 - (int)strlen(unit), digits, value, unit);
}

static const char *text_of(const Job *job, const Ranked *ranked, Arena *arena) {
    Settings ordered = {0};
    EACH(parameter, job->parameters)
        *LIST_ADD(arena, &ordered) =
            (Setting){parameter->name, settings_get(ranked->config, parameter->name)};
    const char *text = map_text(arena, TYPED(as_settings, &ordered));
    if (!text[0] && !ranked->specialization)
        return "as written";
    return ranked->specialization ? arena_format(arena, "%s%swith %s", text, text[0] ? " " : "",
                                                 ranked->specialization)
                                  : text;
}

/* With no label, the headings. */
static void print_row(const Columns *columns, const char *label, const Ranked *ranked) {
    SCOPED_ARENA(arena);
    double ms = ranked->time_ms;
    bool heading = !label[0];
    printf("  %-9s", label);
    print_cell(true, heading, "time ms", ms < 0.1 ? 5 : ms < 10 ? 4 : 2, ms, "");
    print_cell(true, heading, "spread", 1, 100 * ranked->spread_ms / ms, "%");
    print_cell(columns->job->energy, heading, "mJ", 2, ranked->energy_mj, "");
    print_cell(columns->job->objective == OBJECTIVE_FUNCTION, heading, "score", 3, ranked->score,
               "");
    print_cell(columns->work.bytes > 0, heading, "GB/s", 1, columns->work.bytes / ms / 1e6, "");
    print_cell(columns->work.flops > 0, heading, "GFLOP/s", 1, columns->work.flops / ms / 1e6, "");
    print_cell(columns->peak_share > 0, heading, "of peak", 0, 100 * columns->peak_share / ms, "%");
    print_cell(columns->baseline_ms > 0, heading, "speed-up", 2, columns->baseline_ms / ms, "x");
    if (columns->has_resources)
        printf(heading ? " regs spill occup" : " %4.0f %5.0f %4.0f%%", ranked->registers,
               ranked->local_bytes, 100 * ranked->occupancy);
    printf("  %s\n", heading ? "configuration" : text_of(columns->job, ranked, &arena));
}

static double share_of(double amount, double peak_per_s) {
    return peak_per_s > 0 ? 1e3 * amount / peak_per_s : 0;
}

static bool print_table(const Job *job, const SizeSummary *summary, const Hardware *hardware,
                        Error *error) {
    SCOPED_ARENA(arena);
    const LockEntry *entry = summary->entry;
    const Result *result = entry ? NULL : &summary->leader->result;
    Ranked best = entry ? entry->winner
                        : (Ranked){summary->leader->config, result->time_ms, result->spread_ms, 0,
                                   result->energy_mj,       result->score};
    Columns columns = {job, .baseline_ms = entry && entry->baseline ? entry->baseline->time_ms : 0};
    columns.has_resources = best.registers > 0;
    if (!job_work(job, summary->size, &columns.work, error))
        return false;
    double arithmetic = hardware ? share_of(columns.work.flops, hardware->peak_flops) : 0;
    bool needs_tensor_cores = arithmetic > best.time_ms; /* whose peak no driver gives */
    if (hardware && !needs_tensor_cores)
        columns.peak_share =
            GREATER(share_of(columns.work.bytes, hardware->peak_bytes_per_s), arithmetic);
    print_row(&columns, "", &best);
    print_row(&columns, entry ? "winner" : "best", &best);
    for (const Ranked *general = best.general; general; general = general->general)
        print_row(&columns, general->general ? "general" : "plain", general);
    for (size_t i = 0; entry && i < LESSER(entry->runners_up.count, SHOWN_RUNNERS_UP); i++)
        print_row(&columns, "runner-up", &entry->runners_up.items[i]);
    if (entry && entry->baseline && job->parameters.count)
        print_row(&columns, "baseline", entry->baseline);
    for (size_t i = 0; entry && i < entry->reserves.count; i++)
        print_row(&columns, "reserve", &entry->reserves.items[i]);
    if (best.general)
        printf("  %s\n", ranked_gain_text(&best, &arena));
    if (best.host_ms > 0)
        printf("  the winner's host code takes %.3g us for each call, apart from those times\n",
               1e3 * best.host_ms);
    if (entry && entry->rival_ms > 0)
        printf("  the rival takes %.4g ms, so the winner has %.2f of its speed\n", entry->rival_ms,
               entry->rival_ms / best.time_ms);
    return true;
}

static void print_portfolio(const Job *job, const LockEntry *entry) {
    SCOPED_ARENA(arena);
    const Dispatch *dispatch = entry->dispatch;
    for (size_t i = 0; i <= entry->reserves.count; i++) {
        const Ranked *chain = i ? &entry->reserves.items[i - 1] : &entry->winner;
        const Ranked *member = ranked_plain(chain);
        printf("  variant %-2zu %s, best at %s (%.4g ms)\n", i, text_of(job, member, &arena),
               job_size_text(job, &arena, member->size), member->time_ms);
        for (; chain->general; chain = chain->general)
            printf("    with %s, %s %s: %s\n", chain->specialization,
                   range_is_one_size(&chain->range) ? "only for" : "timed at",
                   job_size_text(job, &arena, chain->size), ranked_gain_text(chain, &arena));
    }
    printf("  %s; that was fitted to %zu sizes\n", rule_text(&dispatch->rule, &arena),
           dispatch->fitted_sizes);
    if (dispatch->scored_sizes)
        printf("  at %zu other sizes it scores %.3f of the best speed seen there; the worst is "
               "%.3f, at %s\n",
               dispatch->scored_sizes, dispatch->score, dispatch->worst,
               job_size_text(job, &arena, dispatch->worst_size));
    if (dispatch->portfolio_score > 0)
        printf("  always choosing the quickest of these variants would score %.3f\n",
               dispatch->portfolio_score);
    if (dispatch->speedup > 0)
        printf("  at those sizes it has %.2fx the baseline's speed\n", dispatch->speedup);
    if (dispatch->most && dispatch->least)
        printf("  of all measured sizes, it gains most at %s (%.2fx), and %s at %s (%.2fx)\n",
               job_size_text(job, &arena, dispatch->most->size), dispatch->most->speedup,
               dispatch->least->speedup < 1 ? "loses most" : "least",
               job_size_text(job, &arena, dispatch->least->size), dispatch->least->speedup);
}

static void print_checks(const Job *job, const LockEntry *entry) {
    SCOPED_ARENA(arena);
    const Range *range = &ranked_plain(&entry->winner)->range;
    if (range->limit.count && !entry->dispatch)
        printf("  the %s serves %s\n", entry->winner.general ? "plain variant" : "winner",
               job_range_text(job, &arena, range->least, range->limit));
    EACH(skipped, entry->checks.skipped)
        printf("  not checked in full: %s, because %s\n", skipped->name, skipped->text);
}

bool summary_print(const Job *job, const SizeSummary *summary, const char *gpu,
                   const Hardware *hardware, Error *error) {
    SCOPED_ARENA(arena);
    printf("%s, %s, on %s%s\n", job->name,
           job_size_text(job, &arena, summary->entry ? entry_key(summary->entry) : summary->size),
           gpu, text_starts_with(gpu, "host") ? " (these are CPU times)" : "");
    if (summary->entry && summary->entry->dispatch)
        print_portfolio(job, summary->entry);
    else if ((summary->entry || summary->leader) && !print_table(job, summary, hardware, error))
        return false;
    EACH(finding, summary->front)
        printf("  on the front: %.4g ms and %.4g mJ, with %s\n", finding->result.time_ms,
               finding->result.energy_mj, map_text(&arena, TYPED(as_settings, &finding->config)));
    if (summary->stopped)
        printf("  %zu measured and %zu reused in %.1f s; %s\n", summary->measured, summary->reused,
               summary->search_s, summary->stopped);
    else
        puts(summary->is_rechecked ? "  from the lock file, and checked again"
                                   : "  from the lock file");
    if (summary->entry)
        print_checks(job, summary->entry);
    if (summary->failures.count)
        printf("  failures: %s\n", map_text(&arena, TYPED(as_tallies, &summary->failures)));
    EACH(sentence, summary->advice)
        printf("  %s\n", *sentence);
    if (job->reference == REFERENCE_BASELINE)
        puts("  there is no reference: variants were compared with the baseline's output");
    return true;
}
