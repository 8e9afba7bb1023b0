#include "cli/invocation.h"

#include "base/file.h"
#include "compile/fingerprint.h"
#include "store/lock.h"

#include <errno.h>

enum { LEAST_REFERENCE_S = 10, REFERENCE_PER_LAUNCH = 30 };

bool invocation_open(Invocation *self, const Options *options, const char *path, size_t member,
                     Pool *pool, Error *error) {
    *self =
        (Invocation){options, .pool = pool, .is_host = text_equal(options->devices.kind, "host"),
                     .start = process_clock()};
    self->script = script_open(&(ScriptOptions){path, options->settings, options->devices.kind,
                                                pool->toolchain->cache, member, options->compiler},
                               error);
    if (!self->script)
        return false;
    self->job = script_job(self->script);
    self->lock_path =
        options->lock ? options->lock
        : self->is_host
            ? arena_format(&self->arena, "%s.host.lock",
                           path_join(&self->arena, options->out, job_public_name(self->job)))
            : path_with_extension(&self->arena, path, ".lock");
    return true;
}

void invocation_close(Invocation *self) {
    script_close(self->script);
    arena_free(&self->arena);
}

bool invocation_read_lock(Invocation *self, Error *error) {
    return lock_read(self->lock_path, &self->lock, &self->arena, error);
}

LockEntries invocation_entries(Invocation *self) {
    LockEntries entries = {0};
    Sizes keys = job_keys(self->job);
    EACH(size, keys)
        EACH(entry, self->lock)
            if (size_equal(entry_key(entry), *size) && text_equal(entry->job, self->job->name) &&
                gpu_is_host(&entry->gpu) == self->is_host)
                *LIST_ADD(&self->arena, &entries) = *entry;
    return entries;
}

bool invocation_require_fresh(Invocation *self, const LockEntry *entry, Error *error) {
    const char *change = NULL;
    if (!fingerprint_check(self->job, self->pool->toolchain, entry, &change, &self->arena, error))
        return false;
    return !change ||
           fail(error, ERROR_CHECK,
                "%s is stale for %s at %s: %s; run `gridsmith tune` there, or remove the entry",
                self->lock_path, entry->gpu.name,
                job_size_text(self->job, &self->arena, entry_key(entry)), change);
}

bool invocation_require_checked(Invocation *self, const LockEntry *entry, Error *error) {
    const char *lack = NULL;
    return fingerprint_check_gate(self->job, entry, &lack, error) &&
           (!lack ||
            fail(error, ERROR_CHECK,
                 "%s must be checked again for %s at %s: %s; run `gridsmith tune` there, which "
                 "searches only if its variants fail. Until then `emit --allow-rebuild` ships it, "
                 "labelled as unchecked",
                 self->lock_path, entry->gpu.name,
                 job_size_text(self->job, &self->arena, entry_key(entry)), lack));
}

bool invocation_require_shippable(Invocation *self, const LockEntry *entry, Error *error) {
    return invocation_require_fresh(self, entry, error) &&
           (self->options->allow_rebuild || invocation_require_checked(self, entry, error));
}

bool invocation_require_sizes(Invocation *self, LockEntries entries, Error *error) {
    Sizes keys = job_keys(self->job);
    EACH(size, keys) {
        bool covered = false;
        EACH(entry, entries)
            covered |= size_equal(entry_key(entry), *size);
        if (!covered)
            return fail(error, ERROR_CHECK, "%s %s %s at %s; run `gridsmith tune%s`%s",
                        self->lock_path,
                        file_exists(self->lock_path) ? "is stale: it has no entry for"
                                                     : "does not exist, so there is no winner for",
                        self->job->name, job_size_text(self->job, &self->arena, *size),
                        self->is_host ? " --device host" : "", self->is_host ? "" : " on a GPU");
    }
    return true;
}

bool invocation_fresh_entries(Invocation *self, LockEntries *entries, Error *error) {
    *entries = invocation_entries(self);
    EACH(entry, *entries)
        if (!invocation_require_shippable(self, entry, error))
            return false;
    return invocation_require_sizes(self, *entries, error);
}

bool invocation_open_tuner(Invocation *self, Tuner *tuner, DeviceChoice devices, const char *store,
                           Error *error) {
    const Options *options = self->options;
    double usual = GREATER(REFERENCE_PER_LAUNCH * options->timeout, LEAST_REFERENCE_S);
    TunerOptions chosen = {
        devices,
        path_join(&self->arena, options->out, store),
        {options->timeout, options->reference_timeout > 0 ? options->reference_timeout : usual}};
    return tuner_open(tuner, self->job, self->pool, &chosen, error);
}

const char *invocation_tune_command(Invocation *self) {
    Arena *arena = &self->arena;
    const Options *options = self->options;
    Strings words = {0};
    strings_extend(&words, arena, STRINGS(program_invocation_name, "tune", self->job->path));
    if (self->job->siblings > 1)
        strings_extend(&words, arena, STRINGS("--job", self->job->name));
    if (!text_equal(options->device, "cuda"))
        strings_extend(&words, arena, STRINGS("--device", options->device));
    if (options->compiler)
        strings_extend(&words, arena, STRINGS("--compiler", options->compiler));
    if (!text_equal(options->out, "out"))
        strings_extend(&words, arena, STRINGS("--out", options->out));
    EACH(setting, options->settings)
        strings_extend(&words, arena, STRINGS("--set", *setting));
    EACH(word, words)
        *word = text_shell_word(arena, *word);
    return text_join(arena, words, " ");
}

bool invocation_shard(const Invocation *self, size_t *index, size_t *count, Error *error) {
    SCOPED_ARENA(arena);
    const char *text = self->options->shard;
    Strings parts = text_split(&arena, text ? text : "", "/");
    int64_t numbers[2] = {1, 0};
    bool valid = parts.count == 2 && text_to_integer(parts.items[0], &numbers[0]) &&
                 text_to_integer(parts.items[1], &numbers[1]) && numbers[0] >= 1 &&
                 numbers[0] <= numbers[1] && numbers[1] <= 10000;
    *index = (size_t)numbers[0] - 1;
    *count = (size_t)numbers[1];
    return !text || valid ||
           fail(error, ERROR_INPUT,
                "--shard takes I/N, with I from 1 to N and N up to 10000; not '%s'", text);
}
