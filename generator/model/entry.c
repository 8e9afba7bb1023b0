#include "model/entry.h"

const Schema as_ranked =
    RECORD(Ranked,
    FIELD(Ranked, config, &as_settings),
    FIELD(Ranked, time_ms, &as_real),
    FIELD(Ranked, spread_ms, &as_real),
    FIELD(Ranked, samples, &as_integer),
    FIELD(Ranked, energy_mj, &as_real, OPTIONAL),
    FIELD(Ranked, score, &as_real, OPTIONAL),
    FIELD(Ranked, cubins, LIST_OF(&as_digest)),
    FIELD(Ranked, plan, &as_digest));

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
    FIELD(LockEntry, rival_ms, &as_real, OPTIONAL),
    FIELD(LockEntry, compiler, &as_text),
    FIELD(LockEntry, files, &as_pairs),
    FIELD(LockEntry, inputs, &as_inputs));

const LockEntry *entries_find(LockEntries entries, const char *job, const char *gpu, Size size) {
    EACH(entry, entries)
        if (size_equal(entry->size, size) && text_equal(entry->job, job) &&
            text_equal(entry->gpu.name, gpu))
            return entry;
    return NULL;
}
