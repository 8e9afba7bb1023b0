#include "model/entry.h"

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
    FIELD(Ranked, cubins, LIST_OF(&as_digest)),
    FIELD(Ranked, plan, &as_digest),
    FIELD(Ranked, size, &as_size, OPTIONAL),
    FIELD(Ranked, checked, &as_size, OPTIONAL),
    FIELD(Ranked, limit, &as_size, OPTIONAL));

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
    FIELD(LockEntry, inputs, &as_inputs));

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
