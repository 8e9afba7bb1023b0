#include "cli/summary.h"

#include "cli/advice.h"

#include <stdio.h>

/* A size's summary as it is written, with its entry's parts drawn out. */
typedef struct {
    SizeSummary own;
    Typed best;
    const Ranking *runners_up;
    const Ranked *baseline;
    double rival_ms;
    const Ranking *reserves;
    const Dispatch *dispatch;
    const Checks *checks;
    Pairs left_out;
} Written;

static bool was_searched(const void *written) {
    return ((const Written *)written)->own.stopped != NULL;
}

#define OWN(member, ...) NAMED_FIELD(#member, Written, own.member, __VA_ARGS__)

const Schema as_tallies = MAP(Tally, count, &as_integer);

static const Schema as_written = RECORD(Written,
    OWN(size, &as_size),
    OWN(chosen, &as_settings, OPTIONAL),
    OWN(measured, &as_integer),
    OWN(reused, &as_integer),
    OWN(trials, LIST_OF(&as_finding)),
    OWN(stopped, &as_text, OPTIONAL),
    OWN(search_s, &as_measure, .applies = was_searched),
    OWN(failures, &as_tallies, .applies = was_searched),
    OWN(advice, &as_strings, OPTIONAL),
    NAMED_FIELD("rechecked", Written, own.is_rechecked, &as_flag, OPTIONAL),
    OWN(front, LIST_OF(&as_finding), OPTIONAL),
    FIELD(Written, best, &as_typed),
    FIELD(Written, rival_ms, &as_real, OPTIONAL),
    FIELD(Written, reserves, POINTER_TO(LIST_OF(&as_ranked)), OPTIONAL),
    FIELD(Written, dispatch, POINTER_TO(&as_dispatch), OPTIONAL),
    FIELD(Written, checks, POINTER_TO(&as_checks), OPTIONAL),
    FIELD(Written, left_out, &as_pairs, OPTIONAL),
    FIELD(Written, runners_up, POINTER_TO(LIST_OF(&as_ranked)), OPTIONAL),
    FIELD(Written, baseline, POINTER_TO(&as_ranked), OPTIONAL));

/* A plain winner has these too, so that a reader need not ask which it has. */
static const Ranked *best_of(const LockEntry *entry, Arena *arena) {
    Ranked best = entry->winner;
    if (!best.general) {
        best.specialized = specialization_kinds((Specialization){0}, arena);
        best.plain_ms = best.time_ms;
    }
    return arena_copy(arena, &best, sizeof best);
}

static Typed write_size(const void *data, Arena *arena) {
    const SizeSummary *summary = data;
    const LockEntry *entry = summary->entry;
    Written written =
        entry ? (Written){*summary,           TYPED(as_ranked, best_of(entry, arena)),
                          &entry->runners_up, entry->baseline,
                          entry->rival_ms,    entry->reserves.count ? &entry->reserves : NULL,
                          entry->dispatch,    &entry->checks,
                          entry->left_out}
              : (Written){*summary, TYPED(as_finding, summary->leader)};
    return TYPED(as_written, arena_copy(arena, &written, sizeof written));
}

static const Schema as_size_summary = {FORM_RECORD, sizeof(SizeSummary), .stand_in = write_size};

static const Schema as_timing = RECORD(Timing,
    NAMED_FIELD("starting_s", Timing, tuner.starting, &as_real),
    NAMED_FIELD("searching_s", Timing, tuner.searching, &as_real),
    NAMED_FIELD("proposing_s", Timing, tuner.proposing, &as_real),
    NAMED_FIELD("storing_s", Timing, tuner.storing, &as_real),
    NAMED_FIELD("finals_s", Timing, tuner.finals, &as_real),
    NAMED_FIELD("checking_s", Timing, tuner.checking, &as_real),
    FIELD(Timing, emitting_s, &as_real),
    FIELD(Timing, total_s, &as_real),
    FIELD(Timing, compiling_s, &as_real),
    FIELD(Timing, loading_s, &as_real),
    FIELD(Timing, measuring_s, &as_real),
    FIELD(Timing, compiled, &as_integer),
    FIELD(Timing, compilations, &as_integer),
    FIELD(Timing, workers, &as_integer));

const Schema as_summary = RECORD(Summary,
    FIELD(Summary, job, &as_text),
    FIELD(Summary, device, &as_text),
    FIELD(Summary, cpu_times, &as_flag),
    FIELD(Summary, objective, &as_objective),
    FIELD(Summary, reference, &as_reference_kind),
    FIELD(Summary, results, LIST_OF(&as_size_summary)),
    FIELD(Summary, profile, POINTER_TO(&as_timing), OPTIONAL));

static Finding finding_of(const Search *search, const Trial *trial, Arena *arena) {
    Finding finding = {config_settings(arena, space_parameters(search->space), &trial->config),
                       trial->result, specialization_kinds(trial->config.special, arena)};
    schema_own(&as_result, &finding.result, arena);
    return finding;
}

SizeSummary summary_of_search(const Search *search, Size size, bool with_trials, Arena *arena) {
    SizeSummary summary = {size, .measured = search->count,
                           .stopped = arena_text(arena, search->reason ? search->reason : ""),
                           .search_s = search->elapsed};
    int64_t counts[STATUS_COUNT] = {0};
    for (size_t i = 0; i < search->count; i++) {
        counts[search->trials[i]->result.status]++;
        if (with_trials && search->trials[i]->finished)
            *LIST_ADD(arena, &summary.trials) = finding_of(search, search->trials[i], arena);
    }
    for (Status status = STATUS_OK + 1; status < STATUS_COUNT; status++)
        if (counts[status])
            *LIST_ADD(arena, &summary.failures) = (Tally){status_name(status), counts[status]};
    Finding leader = search->best ? finding_of(search, search->best, arena) : (Finding){0};
    summary.leader = search->best ? arena_copy(arena, &leader, sizeof leader) : NULL;
    return summary;
}

SizeSummary summary_of_tuned(const Tuned *tuned, bool with_trials, Arena *arena) {
    const SizeTuner *size_tuner = &tuned->size_tuner;
    const Search *search = &size_tuner->search;
    SizeSummary summary =
        tuned->was_searched ? summary_of_search(search, size_tuner->place.size, with_trials, arena)
                            : (SizeSummary){0};
    summary.leader = size_tuner->options.shards ? summary.leader : NULL;
    summary.entry = tuned->entry;
    schema_own(POINTER_TO(&as_lock_entry), &summary.entry, arena);
    summary.size = summary.entry ? summary.entry->size : summary.size;
    summary.measured = size_tuner->measured;
    summary.reused = size_tuner->reused;
    summary.advice = advice_on_failures(size_tuner, arena);
    summary.is_rechecked = tuned->was_rechecked;
    if (size_tuner->tuner->job->objectives.count > 1)
        summary.front =
            findings_front(summary_of_search(search, summary.size, true, arena).trials, arena);
    return summary;
}

Timing summary_timing(const Tuner *tuner, double total, double emitting) {
    const Pool *pool = tuner->pool;
    Timing timing = {
        tuner->profile,    total,
        emitting,          .compiling_s = pool->busy_seconds / (double)pool->worker_count,
        pool->compiled,    pool->compilations,
        pool->worker_count};
    for (size_t i = 0; i < tuner->scheduler.device_count; i++) {
        timing.measuring_s +=
            tuner->scheduler.devices[i].busy_seconds / (double)tuner->scheduler.device_count;
        timing.loading_s = GREATER(timing.loading_s, tuner->scheduler.devices[i].load_seconds);
    }
    return timing;
}

void summary_print_timing(const Timing *timing) {
    static const char *const labels[] = {
        /* in the order of the fields */
        "starting the device and the compiler",
        "searching",
        "  proposing and planning",
        "  storing",
        "finals",
        "  the gate",
        "emitting",
        "total",
        "meanwhile, a compile worker was busy",
        "a device was preparing data",
        "a device was checking and timing",
    };
    fprintf(stderr, "profile (%zu units in %zu compilations, %zu workers)\n", timing->compiled,
            timing->compilations, timing->workers);
    for (size_t i = 0; i < COUNT_OF(labels); i++) {
        double seconds = schema_get(field_of(&as_timing.fields[i], timing)).real;
        fprintf(stderr, "  %-38s %8.3f s %4.0f%%\n", labels[i], seconds,
                100 * seconds / timing->total_s);
    }
}
