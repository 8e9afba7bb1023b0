#include "base/file.h"
#include "cli/options.h"
#include "store/lock.h"

#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct {
    const char *path;
    LockEntries entries;
} Destination;

typedef struct {
    const Options *options;
    const char *store_path;
    Store *store;
    size_t results;
    LIST(Destination) locks;
    Arena arena;
} Merge;

static bool is_same_file(const char *left, const char *right) {
    struct stat a;
    struct stat b;
    return stat(left, &a) == 0 && stat(right, &b) == 0 && a.st_dev == b.st_dev &&
           a.st_ino == b.st_ino;
}

static bool merge_store(Merge *self, const char *path, Error *error) {
    self->store = self->store ? self->store : store_open(self->store_path, error);
    if (!self->store)
        return false;
    return is_same_file(path, self->store_path) ||
           store_merge(self->store, path, &self->results, error);
}

static LockEntries *entries_for(Merge *self, const char *path) {
    EACH(lock, self->locks)
        if (text_equal(lock->path, path))
            return &lock->entries;
    Destination *lock = LIST_ADD(&self->arena, &self->locks);
    lock->path = path;
    return &lock->entries;
}

static bool gather_lock(Merge *self, const char *path, Error *error) {
    LockEntries entries;
    if (!lock_read(path, &entries, &self->arena, error))
        return false;
    EACH(entry, entries) {
        const char *usual =
            arena_format(&self->arena, "%s/%s%s.lock", self->options->out, path_name(entry->job),
                         gpu_is_host(&entry->gpu) ? ".host" : "");
        *LIST_ADD(&self->arena,
                  entries_for(self, self->options->lock ? self->options->lock : usual)) = *entry;
    }
    return true;
}

static bool take(Merge *self, const char *path, Error *error) {
    if (file_exists(path))
        return text_ends_with(path, ".db") ? merge_store(self, path, error)
                                           : gather_lock(self, path, error);
    if (!file_is_absent(path) && access(path, R_OK | X_OK) != 0)
        return file_cannot("read", path, error);
    Strings files = folder_list(&self->arena, path, ".db");
    strings_extend(&files, &self->arena, folder_list(&self->arena, path, ".lock"));
    for (size_t i = 0; i < files.count; i++)
        if (!take(self, files.items[i], error))
            return false;
    return files.count ||
           fail(error, ERROR_INPUT,
                "%s is neither a lock file nor a folder with a store; give the --out of a run",
                path);
}

static bool run_merge(const Options *options, Error *error) {
    Merge self = {options};
    self.store_path = path_join(&self.arena, options->out, STORE_FILE);
    bool merged = true;
    for (size_t i = 0; merged && i < options->operands.count; i++)
        merged = take(&self, options->operands.items[i], error);
    if (merged && self.store)
        printf("%s: %zu new results\n", self.store_path, self.results);
    EACH(lock, self.locks) {
        merged = merged && lock_update(lock->path, lock->entries, error);
        if (merged)
            printf("%s: %zu entries merged\n", lock->path, lock->entries.count);
    }
    store_close(self.store);
    arena_free(&self.arena);
    return merged;
}

const Subcommand command_merge = {
    "merge",
    "DIR_OR_LOCK...",
    TAKES_OUT | FOR_MERGE,
    "Joins stores into --out, and lock files into --lock or OUT/NAME.lock",
    "h100.lock h200.lock --lock tuning/matadd.lock",
    run_merge,
};
