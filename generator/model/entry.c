#include "model/entry.h"

const Schema as_range =
    RECORD(Range,
    FIELD(Range, checked, &as_size, OPTIONAL),
    FIELD(Range, least, &as_size, OPTIONAL),
    FIELD(Range, limit, &as_size, OPTIONAL),
    FIELD(Range, lengths, &as_size, OPTIONAL),
    FIELD(Range, narrowed, &as_flag, OPTIONAL));

const Schema as_served_strides =
    RECORD(ServedStrides,
    NAMED_FIELD("stride_bytes", ServedStrides, bytes, &as_integer, OPTIONAL),
    NAMED_FIELD("short_strides", ServedStrides, may_be_short, &as_flag, OPTIONAL),
    NAMED_FIELD("zero_strides", ServedStrides, may_be_zero, &as_flag, OPTIONAL));

const Schema as_checks =
    RECORD(Checks,
    FIELD(Checks, revision, &as_integer),
    FIELD(Checks, inputs, &as_digest),
    FIELD(Checks, skipped, &as_pairs));

const Schema as_gains = MAP(Gain, factor, &as_measure);

const Schema as_ranked = RECORD(Ranked,
    FIELD(Ranked, config, &as_settings),
    FIELD(Ranked, time_ms, &as_real),
    FIELD(Ranked, spread_ms, &as_real),
    FIELD(Ranked, samples, &as_integer),
    FIELD(Ranked, energy_mj, &as_real, OPTIONAL),
    FIELD(Ranked, score, &as_real, OPTIONAL),
    FIELD(Ranked, registers, &as_measure, OPTIONAL),
    FIELD(Ranked, local_bytes, &as_measure, OPTIONAL),
    FIELD(Ranked, occupancy, &as_measure, OPTIONAL),
    FIELD(Ranked, host_ms, &as_measure, OPTIONAL),
    FIELD(Ranked, cubins, LIST_OF(&as_digest)),
    FIELD(Ranked, ptx, LIST_OF(&as_digest), OPTIONAL),
    FIELD(Ranked, plan, &as_digest),
    FIELD(Ranked, strides, &as_served_strides, FLAT),
    FIELD(Ranked, size, &as_size, OPTIONAL),
    FIELD(Ranked, range, &as_range, FLAT),
    FIELD(Ranked, specialized, &as_strings, OPTIONAL),
    FIELD(Ranked, specialization, &as_text, OPTIONAL),
    FIELD(Ranked, plain_ms, &as_real, OPTIONAL),
    FIELD(Ranked, gains, &as_gains, OPTIONAL),
    FIELD(Ranked, general, POINTER_TO(&as_ranked), OPTIONAL));

const Schema as_inputs =
    RECORD(Inputs,
    FIELD(Inputs, set, &as_digest),
    FIELD(Inputs, options, &as_digest),
    FIELD(Inputs, arguments, &as_digest),
    FIELD(Inputs, launch, &as_digest),
    FIELD(Inputs, accepts, &as_digest),
    FIELD(Inputs, reference, &as_digest),
    FIELD(Inputs, method, &as_digest));

const Schema as_lock_entry = RECORD(LockEntry,
    FIELD(LockEntry, job, &as_text),
    FIELD(LockEntry, gpu, &as_gpu),
    FIELD(LockEntry, size, &as_size),
    FIELD(LockEntry, objective, &as_objective),
    FIELD(LockEntry, winner, &as_ranked),
    FIELD(LockEntry, baseline, POINTER_TO(&as_ranked), OPTIONAL),
    FIELD(LockEntry, runners_up, LIST_OF(&as_ranked)),
    FIELD(LockEntry, reserves, LIST_OF(&as_ranked), OPTIONAL),
    FIELD(LockEntry, dispatch, POINTER_TO(&as_dispatch), OPTIONAL),
    FIELD(LockEntry, rival_ms, &as_real, OPTIONAL),
    FIELD(LockEntry, compiler, &as_text),
    FIELD(LockEntry, files, &as_pairs),
    FIELD(LockEntry, inputs, &as_inputs),
    FIELD(LockEntry, scores, &as_digest, OPTIONAL),
    FIELD(LockEntry, checks, &as_checks, OPTIONAL),
    FIELD(LockEntry, left_out, &as_pairs, OPTIONAL));

bool range_contains(const Range *range, Size size) {
    EACH(least, range->least)
        if (size_get(size, least->name) < least->value)
            return false;
    return size_is_within(size, range->limit);
}

bool range_is_one_size(const Range *range) {
    return range->limit.count && size_equal(range->least, range->limit);
}

Ranking entry_variants(const LockEntry *entry, Arena *arena) {
    Ranking all = entry_needed_variants(entry, arena);
    EACH(ranked, entry->runners_up)
        *LIST_ADD(arena, &all) = *ranked;
    return all;
}

static void add_with_generals(Ranking *all, const Ranked *ranked, Arena *arena) {
    for (; ranked; ranked = ranked->general)
        *LIST_ADD(arena, all) = *ranked;
}

Ranking entry_needed_variants(const LockEntry *entry, Arena *arena) {
    Ranking all = {0};
    add_with_generals(&all, &entry->winner, arena);
    EACH(ranked, entry->reserves)
        add_with_generals(&all, ranked, arena);
    return all;
}

const Ranked *ranked_plain(const Ranked *ranked) {
    return ranked->general ? ranked_plain(ranked->general) : ranked;
}

const char *ranked_gain_text(const Ranked *ranked, Arena *arena) {
    Strings parts = {0};
    EACH(gain, ranked->gains)
        strings_add(&parts, arena, arena_format(arena, "%s %.2fx", gain->name, gain->factor));
    return arena_format(arena, "specializing gains %.2fx%s%s%s", ranked->plain_ms / ranked->time_ms,
                        parts.count ? " (" : "", text_join(arena, parts, ", "),
                        parts.count ? ")" : "");
}

bool ranked_config(const Job *job, const Ranked *ranked, Config *config) {
    return config_from_settings(&job->parameters, ranked->config, config) &&
           specialization_parse(ranked->specialization, &config->special, &(Error){0});
}

const LockEntry *entries_find(LockEntries entries, const char *job, const char *gpu, Size size) {
    EACH(entry, entries)
        if (size_equal(entry_key(entry), size) && text_equal(entry->job, job) &&
            text_equal(entry->gpu.name, gpu))
            return entry;
    return NULL;
}

void entries_put(LockEntries *entries, const LockEntry *entry, Arena *arena) {
    LockEntry *old =
        (LockEntry *)entries_find(*entries, entry->job, entry->gpu.name, entry_key(entry));
    *(old ? old : LIST_ADD(arena, entries)) = *entry;
}
