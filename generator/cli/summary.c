#include "cli/summary.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>

enum { SHOWN_RUNNERS_UP = 3 };

static json_t *best_of(const Search *search) {
    if (!search->best)
        return json_null();
    json_t *best = result_to_json(&search->best->result);
    json_object_set_new(best, "config",
                        config_to_json(space_parameters(search->space), &search->best->config));
    return best;
}

static json_t *count_failures(const Search *search) {
    json_t *failures = json_object();
    for (size_t i = 0; i < search->count; i++) {
        const char *status = status_name(search->trials[i]->result.status);
        if (search->trials[i]->result.status != STATUS_OK)
            json_object_set_new(failures, status,
                                json_integer(json_integer_at(failures, status) + 1));
    }
    return failures;
}

json_t *summary_of_search(const Search *search, const json_t *size) {
    return json_pack("{sO so sI si so ss so}", "size", size, "best", best_of(search), "measured",
                     (json_int_t)search->count, "reused", 0, "failures", count_failures(search),
                     "stopped", search->reason ? search->reason : "", "search_s",
                     json_measured(search->elapsed));
}

json_t *summary_of_entry(const json_t *entry) {
    return json_pack("{sO sO sO sO* si si s[]}", "size", json_object_get(entry, "size"), "best",
                     json_object_get(entry, "winner"), "runners_up",
                     json_object_get(entry, "runners_up"), "baseline",
                     json_object_get(entry, "baseline"), "measured", 0, "reused", 0, "trials");
}

json_t *summary_of_tuning(const Tuning *tuning, bool with_trials) {
    json_t *summary = summary_of_search(&tuning->search, tuning->size);
    if (tuning->entry)
        json_object_update_new(summary, summary_of_entry(tuning->entry));
    else if (!tuning->options.shards)
        json_object_set(summary, "best", json_null());
    json_object_update_new(summary,
                           json_pack("{sI sI so}", "measured", (json_int_t)tuning->measured,
                                     "reused", (json_int_t)tuning->reused, "trials",
                                     with_trials ? trials_to_json(&tuning->search) : json_array()));
    return summary;
}

typedef struct {
    const Job *job;
    double bytes;
    double flops;
    double peak_share; /* of the limiting peak, for a launch that takes 1 ms */
    double baseline_ms;
} Columns;

static void print_cell(bool wanted, bool heading, const char *title, int digits, double value,
                       const char *unit) {
    if (wanted && heading)
        printf(" %9s", title);
    else if (wanted)
        printf(" %*.*f%s", 9 - (int)strlen(unit), digits, value, unit);
}

/* With no `ranked`, the headings. */
static void print_row(const Columns *columns, const char *label, const json_t *ranked) {
    SCOPED_ARENA(arena);
    SCOPED_JSON *ordered = json_object();
    double ms = ranked ? json_number_at(ranked, "time_ms") : 1;
    bool heading = !ranked;
    printf("  %-9s", label);
    print_cell(true, heading, "time ms", ms < 0.1 ? 5 : ms < 10 ? 4 : 2, ms, "");
    print_cell(true, heading, "spread", 1, 100 * json_number_at(ranked, "spread_ms") / ms, "%");
    print_cell(columns->job->energy, heading, "mJ", 2, json_number_at(ranked, "energy_mj"), "");
    print_cell(text_equal(columns->job->objective, "function"), heading, "score", 3,
               json_number_at(ranked, "score"), "");
    print_cell(columns->bytes > 0, heading, "GB/s", 1, columns->bytes / ms / 1e6, "");
    print_cell(columns->flops > 0, heading, "GFLOP/s", 1, columns->flops / ms / 1e6, "");
    print_cell(columns->peak_share > 0, heading, "of peak", 0, 100 * columns->peak_share / ms, "%");
    print_cell(columns->baseline_ms > 0, heading, "speed-up", 2, columns->baseline_ms / ms, "x");
    for (size_t i = 0; i < columns->job->parameters.count; i++)
        json_object_set(ordered, columns->job->parameters.items[i].name,
                        json_object_get(json_object_get(ranked, "config"),
                                        columns->job->parameters.items[i].name));
    printf("  %s\n", heading ? "configuration" : json_pairs(&arena, ordered));
}

static double share_of(double amount, double peak_per_s) {
    return peak_per_s > 0 ? 1e3 * amount / peak_per_s : 0;
}

static bool print_table(const Job *job, const json_t *result, const json_t *device, Error *error) {
    SCOPED_JSON *work = job_work(job, json_object_get(result, "size"), error);
    const json_t *baseline = json_object_get(result, "baseline");
    Columns columns = {job, json_number_at(work, "bytes"), json_number_at(work, "flops"),
                       .baseline_ms = json_number_at(baseline, "time_ms")};
    columns.peak_share =
        GREATER(share_of(columns.bytes, json_number_at(device, "peak_bytes_per_s")),
                share_of(columns.flops, json_number_at(device, "peak_flops")));
    print_row(&columns, "", NULL);
    print_row(&columns, json_object_get(result, "runners_up") ? "winner" : "best",
              json_object_get(result, "best"));
    JSON_EACH(ranked, json_object_get(result, "runners_up"))
        if (ranked_index < SHOWN_RUNNERS_UP)
            print_row(&columns, "runner-up", ranked);
    if (baseline)
        print_row(&columns, "baseline", baseline);
    return work != NULL;
}

bool summary_print(const Job *job, const json_t *result, const char *gpu, const json_t *device,
                   Error *error) {
    SCOPED_ARENA(arena);
    printf("%s, %s, on %s%s\n", job->name,
           job_size_text(job, &arena, json_object_get(result, "size")), gpu,
           text_starts_with(gpu, "host") ? " (these are CPU times)" : "");
    if (json_is_object(json_object_get(result, "best")) && !print_table(job, result, device, error))
        return false;
    if (json_object_get(result, "stopped"))
        printf("  %ld measured and %ld reused in %.1f s; %s\n", json_integer_at(result, "measured"),
               json_integer_at(result, "reused"), json_number_at(result, "search_s"),
               json_text_at(result, "stopped"));
    else
        puts("  from the lock file");
    if (json_object_size(json_object_get(result, "failures")))
        printf("  failures: %s\n", json_pairs(&arena, json_object_get(result, "failures")));
    if (text_equal(job->reference, "baseline"))
        puts("  there is no reference: variants were compared with the baseline's output");
    return true;
}

/* Failures have the same cause if their messages differ only in numbers. */
static Digest cause_of(const Result *result) {
    SCOPED_BUFFER(letters);
    for (const char *at = result->message ? result->message : ""; *at; at++)
        if (!isdigit((unsigned char)*at))
            buffer_add(&letters, at, 1);
    return DIGEST(status_name(result->status), buffer_text(&letters));
}

bool summary_fail(const Tuning *tuning, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_JSON *counts = json_object();
    const Search *search = &tuning->search;
    const Job *job = tuning->tuner->job;
    const Trial *example = NULL;
    int64_t most = 0;
    for (size_t i = 0; i < search->count; i++) {
        Digest cause = cause_of(&search->trials[i]->result);
        int64_t count = json_integer_at(counts, cause.hex) + 1;
        json_object_set_new(counts, cause.hex, json_integer(count));
        if (count > most && search->trials[i]->result.status != STATUS_OK) {
            most = count;
            example = search->trials[i];
        }
    }
    if (!example)
        return fail(error, ERROR_CHECK, "the search measured nothing at %s: %s",
                    job_size_text(job, &arena, tuning->size), search->reason);
    return fail(
        error, ERROR_CHECK,
        "no variant passed at %s. The commonest cause, in %ld of %zu, is %s, as with %s:\n%s",
        job_size_text(job, &arena, tuning->size), most, search->count,
        status_name(example->result.status),
        config_text(&arena, &job->parameters, &example->config), example->result.message);
}

json_t *summary_profile(const Tuner *tuner, double total, double emitting) {
    const Profile *profile = &tuner->profile;
    double measuring = 0;
    double loading = 0;
    for (size_t i = 0; i < tuner->device_count; i++) {
        measuring += tuner->devices[i].busy_seconds / (double)tuner->device_count;
        loading = GREATER(loading, tuner->devices[i].load_seconds);
    }
    return json_pack("{sf sf sf sf sf sf sf sf sf sf sI sI}", "total_s", total, "starting_s",
                     profile->starting, "searching_s", profile->searching, "proposing_s",
                     profile->proposing, "storing_s", profile->storing, "finals_s", profile->finals,
                     "emitting_s", emitting, "loading_s", loading, "measuring_s", measuring,
                     "compiling_s", tuner->pool->busy_seconds / (double)tuner->pool->seat_count,
                     "compiled", (json_int_t)tuner->pool->compiled, "workers",
                     (json_int_t)tuner->pool->seat_count);
}

void summary_print_profile(const json_t *profile) {
    static const char *const rows[][2] = {
        {"starting_s", "starting the device and the compiler"},
        {"searching_s", "searching"},
        {"proposing_s", "  proposing and planning"},
        {"storing_s", "  storing"},
        {"finals_s", "finals"},
        {"emitting_s", "emitting"},
        {"total_s", "total"},
        {"compiling_s", "meanwhile, a compile worker was busy"},
        {"loading_s", "a device was preparing data"},
        {"measuring_s", "a device was checking and timing"},
    };
    fprintf(stderr, "profile (%ld compilations, %ld workers)\n",
            json_integer_at(profile, "compiled"), json_integer_at(profile, "workers"));
    for (size_t i = 0; i < COUNT_OF(rows); i++)
        fprintf(stderr, "  %-38s %8.3f s %4.0f%%\n", rows[i][1],
                json_number_at(profile, rows[i][0]),
                100 * json_number_at(profile, rows[i][0]) / json_number_at(profile, "total_s"));
}
