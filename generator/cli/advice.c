#include "cli/advice.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

#define NARROW 0.02 /* of the reference's norm; a larger error is seldom rounding */
#define MANY 0.2

enum { LEAST_EVIDENCE = 2, MOST_VALUES_NAMED = 6 };

static bool has_failed(const Trial *trial) {
    return trial->finished && trial->result.status != STATUS_OK;
}

/* A total, and a comparison of the script's own, have no norm. */
static bool is_narrow(const Miss *miss) {
    return miss && miss->norm > 0 && miss->norm <= NARROW;
}

/* To one digit, with some room to spare. */
static double generous(double value) {
    double unit = pow(10, floor(log10(1.2 * value)));
    return ceil(1.2 * value / unit) * unit;
}

static const char *remedy_for(const Miss *miss, Arena *arena) {
    Strings ways = {0};
    if (miss->rel > 0 && miss->rel < 10 * NARROW)
        strings_add(&ways, arena,
                    arena_format(arena, "tolerance = {rel = %g}", generous(miss->rel)));
    else if (miss->abs > 0)
        strings_add(&ways, arena,
                    arena_format(arena, "tolerance = {abs = %g}", generous(miss->abs)));
    if (miss->share > 0 && miss->share < 1e-3)
        strings_add(&ways, arena,
                    arena_format(arena, "tolerance = {outliers = %g}", generous(miss->share)));
    if (miss->norm > 0)
        strings_add(&ways, arena,
                    arena_format(arena, "compare = gs.norm(%g)", generous(miss->norm)));
    return arena_format(arena, "the worst error in '%s' is %.2g. If that is rounding, give it %s",
                        miss->output, miss->error, text_join(arena, ways, " or "));
}

static void add_narrow_misses(const Search *search, Strings *advice, Arena *arena) {
    Miss worst = {0};
    size_t count = 0;
    bool rel_serves = true;
    for (size_t i = 0; i < search->count; i++) {
        const Miss *miss = search->trials[i]->result.miss;
        if (!is_narrow(miss) || (count && !text_equal(miss->output, worst.output)))
            continue;
        rel_serves &= miss->rel > 0;
        worst = (Miss){miss->output,
                       fmax(worst.error, miss->error),
                       rel_serves ? fmax(worst.rel, miss->rel) : 0,
                       fmax(worst.abs, miss->abs),
                       fmax(worst.norm, miss->norm),
                       fmax(worst.share, miss->share)};
        count++;
    }
    if (count && (double)count >= MANY * (double)search->count)
        strings_add(advice, arena,
                    arena_format(arena, "%zu of %zu variants missed narrowly: %s", count,
                                 search->count, remedy_for(&worst, arena)));
}

static void add_baseline(const SizeTuner *size_tuner, Strings *advice, Arena *arena) {
    const Trial *trial =
        size_tuner->baseline ? search_find(&size_tuner->search, size_tuner->baseline) : NULL;
    if (!trial || !has_failed(trial))
        return;
    const Result *result = &trial->result;
    const char *cause = is_narrow(result->miss) ? remedy_for(result->miss, arena)
                        : result->message       ? result->message
                                                : "";
    strings_add(advice, arena,
                arena_format(arena, "the baseline failed (%s): %.*s", status_name(result->status),
                             (int)strcspn(cause, "\n"), cause));
}

static void add_doomed_values(const Search *search, size_t position, Strings *advice,
                              Arena *arena) {
    SCOPED_ARENA(scratch);
    const Parameter *parameter = &space_parameters(search->space)->items[position];
    struct {
        size_t tried;
        size_t failed[STATUS_COUNT];
    } *counts = arena_new(&scratch, parameter->values.count, sizeof *counts);
    for (size_t i = 0; i < search->count; i++) {
        const Trial *trial = search->trials[i];
        counts[trial->config.index[position]].tried += trial->finished;
        counts[trial->config.index[position]].failed[trial->result.status] += trial->finished;
    }
    for (Status status = STATUS_OK + 1; status < STATUS_COUNT; status++) {
        Strings values = {0};
        size_t total = 0;
        for (size_t i = 0; i < parameter->values.count; i++)
            if (counts[i].tried >= LEAST_EVIDENCE && counts[i].failed[status] == counts[i].tried) {
                strings_add(&values, &scratch, value_text(&scratch, parameter->values.items[i]));
                total += counts[i].tried;
            }
        Strings named = {values.items, LESSER(values.count, MOST_VALUES_NAMED)};
        if (values.count)
            strings_add(advice, arena,
                        arena_format(arena, "%s=%s%s always failed (%s, in all %zu tries)",
                                     parameter->name, text_join(&scratch, named, ", "),
                                     named.count < values.count ? " and more" : "",
                                     status_name(status), total));
    }
}

Strings advice_on_failures(const SizeTuner *size_tuner, Arena *arena) {
    const Search *search = &size_tuner->search;
    Strings advice = {0};
    add_baseline(size_tuner, &advice, arena);
    add_narrow_misses(search, &advice, arena);
    for (size_t i = 0; search->best && i < space_parameters(search->space)->count; i++)
        add_doomed_values(search, i, &advice, arena);
    return advice;
}

/* Failures have the same cause if their messages differ only in numbers. */
static Digest cause_of(const Result *result) {
    SCOPED_BUFFER(letters);
    for (const char *at = result->message ? result->message : ""; *at; at++)
        if (!isdigit((unsigned char)*at))
            buffer_add(&letters, at, 1);
    return DIGEST(status_name(result->status), buffer_text(&letters));
}

bool advice_no_winner(const SizeTuner *size_tuner, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED(digest_map_free) DigestMap counts = {0};
    const Search *search = &size_tuner->search;
    const Job *job = size_tuner->tuner->job;
    const char *size = job_size_text(job, &arena, size_tuner->place.size);
    const Trial *example = NULL;
    size_t most = 0;
    for (size_t i = 0; i < search->count; i++) {
        Digest cause = cause_of(&search->trials[i]->result);
        size_t count = (size_t)digest_map_get(&counts, cause) + 1;
        digest_map_set(&counts, cause, (void *)count);
        if (count > most && search->trials[i]->result.status != STATUS_OK) {
            most = count;
            example = search->trials[i];
        }
    }
    if (!example)
        return fail(error, ERROR_CHECK, "the search measured nothing at %s: %s", size,
                    search->reason);
    return fail(
        error, ERROR_CHECK,
        "no variant passed at %s. The commonest cause, in %zu of %zu, is %s, as with %s:\n%s", size,
        most, search->count, status_name(example->result.status),
        config_text(&arena, &job->parameters, &example->config), example->result.message);
}
