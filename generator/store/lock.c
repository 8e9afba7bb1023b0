#include "store/lock.h"

#include "base/file.h"
#include "base/json.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT "gridsmith-lock"
#define REMEDY "restore it from version control, or delete it and tune again"
#define NEWER "%s was written by a newer Gridsmith; upgrade to read it"
#define JOURNAL "%s.pending"

enum { VERSION = 3 };

/* A specialized variant has a general one, and no other has. */
static bool ends_in_plain_variants(const LockEntry *entry, Arena *arena) {
    Ranking variants = entry_variants(entry, arena);
    EACH(ranked, variants)
        if (!ranked->general != !ranked->specialization)
            return false;
    return true;
}

static bool read_entry(const json_t *object, LockEntry *entry, Arena *arena, Error *error) {
    return json_decode(object, &as_lock_entry, entry, arena, error) &&
           (gpu_is_host(&entry->gpu) || arch_number(entry->gpu.arch) > 0 ||
            fail(error, ERROR_INPUT, "`gpu.arch` must be such as sm_90")) &&
           (ends_in_plain_variants(entry, arena) ||
            fail(error, ERROR_INPUT, "`specialization` and `general` must go together")) &&
           (!entry->dispatch ||
            rule_is_sound(&entry->dispatch->rule, entry->size.count, 1 + entry->reserves.count) ||
            fail(error, ERROR_INPUT, "the tree or a formula of `dispatch` leads nowhere"));
}

static bool read_file(const char *path, LockEntries *entries, Arena *arena, Error *error) {
    SCOPED_BUFFER(text);
    *entries = (LockEntries){0};
    if (file_is_absent(path))
        return true;
    if (!file_read_text(path, &text, error))
        return false;
    SCOPED_JSON *lock = json_parse_text(text.data, path, error);
    const json_t *version = json_object_get(lock, "version");
    const json_t *list = json_object_get(lock, "entries");
    if (!lock)
        return fail_within(error, "the lock file is damaged; " REMEDY ": ");
    if (!text_equal(json_string_value(json_object_get(lock, "format")), FORMAT))
        return fail(error, ERROR_INPUT,
                    "%s is not a lock file of Gridsmith's; choose another with --lock", path);
    if (json_integer_value(version) > VERSION)
        return fail(error, ERROR_INPUT, NEWER, path);
    if (!json_is_integer(version) || !json_is_array(list))
        return fail(error, ERROR_INPUT, "%s: `%s` is missing or mistyped; " REMEDY, path,
                    json_is_array(list) ? "version" : "entries");
    Error cause;
    JSON_EACH(object, list)
        if (!read_entry(object, LIST_ADD(arena, entries), arena, &cause))
            return fail(error, ERROR_INPUT, "%s: entry %zu is incomplete: %s; " REMEDY, path,
                        object_index + 1, cause.message);
    return true;
}

/* A line of the journal is a version and an entry. A kill may have cut one short. Its entry had not
 * been reported, and the store still has it. */
bool lock_read(const char *path, LockEntries *entries, Arena *arena, Error *error) {
    SCOPED_BUFFER(journal);
    const char *journal_path = arena_format(arena, JOURNAL, path);
    Error unread;
    if (!file_read(journal_path, &journal, &unread) && !file_is_absent(journal_path)) {
        *error = unread;
        return false;
    }
    if (!read_file(path, entries, arena, error)) /* second, as the journal is removed last */
        return false;
    Strings lines = text_split(arena, buffer_text(&journal), "\n");
    EACH(line, lines) {
        LockEntry entry = {0};
        char *rest = NULL;
        if (strtol(*line, &rest, 10) > VERSION)
            return fail(error, ERROR_INPUT, NEWER, journal_path);
        SCOPED_JSON *object = json_loads(rest, 0, NULL);
        if (object && read_entry(object, &entry, arena, &(Error){0}))
            entries_put(entries, &entry, arena);
    }
    return true;
}

/* One line for each member, and for each runner-up and file, so that a diff shows what changed. */
static const char *format_member(const Field *field, const json_t *value, Arena *arena) {
    Strings lines = {0};
    JSON_EACH(item, value)
        strings_add(&lines, arena, json_line(arena, item));
    JSON_EACH_KEY(name, field->schema == &as_pairs || field->schema == &as_inputs ||
                                field->schema == &as_checks || field->schema->item == &as_dispatch
                            ? value
                            : NULL)
        strings_add(&lines, arena,
                    arena_format(arena, "%s: %s", encode_line(arena, TYPED(as_text, &name)),
                                 json_line(arena, json_object_get(value, name))));
    if (json_is_object(value))
        strings_sort(lines);
    const char *brackets = json_is_array(value) ? "[]" : "{}";
    return lines.count
               ? arena_format(arena, "      \"%s\": %c\n        %s\n      %c", field->name,
                              brackets[0], text_join(arena, lines, ",\n        "), brackets[1])
               : arena_format(arena, "      \"%s\": %s", field->name, json_line(arena, value));
}

static const char *format_entry(const LockEntry *entry, Arena *arena) {
    SCOPED_JSON *object = json_encode(TYPED(as_lock_entry, entry));
    Strings members = {0};
    for (const Field *field = as_lock_entry.fields; field->name; field++)
        if (field_is_written(field, entry))
            strings_add(&members, arena,
                        format_member(field, json_object_get(object, field->name), arena));
    return arena_format(arena, "\n    {\n%s\n    }", text_join(arena, members, ",\n"));
}

/* By job, GPU and size, with numbers in their natural order. */
static int by_name(const void *left, const void *right) {
    return strverscmp(((const Pair *)left)->name, ((const Pair *)right)->name);
}

static void add_entries(Pairs *texts, LockEntries entries, Arena *arena) {
    EACH(entry, entries)
        pairs_set(texts, arena,
                  arena_format(arena, "%s\n%s\n%s", entry->job, entry->gpu.name,
                               encode_line(arena, (Typed){&as_size, (Size[]){entry_key(entry)}})),
                  format_entry(entry, arena));
}

/* The oldest version whose readers can be trusted to dispatch as the entry says. */
static int version_for(const LockEntry *entry) {
    SCOPED_ARENA(arena);
    Ranking variants = entry_variants(entry, &arena);
    bool needs_two = entry->dispatch || entry->reserves.count;
    EACH(ranked, variants)
        needs_two |= ranked->range.limit.count > 0;
    return entry->checks.revision ? 3 : needs_two ? 2 : 1;
}

static const char *format_lock(LockEntries entries, Arena *arena) {
    SCOPED_BUFFER(out);
    Pairs texts = {0};
    int version = 1;
    add_entries(&texts, entries, arena);
    EACH(entry, entries)
        version = GREATER(version, version_for(entry));
    if (texts.count)
        qsort(texts.items, texts.count, sizeof(Pair), by_name);
    buffer_format(&out, "{\n  \"format\": \"" FORMAT "\",\n  \"version\": %d,\n  \"entries\": [",
                  version);
    EACH(text, texts)
        buffer_format(&out, "%s%s", text == texts.items ? "" : ",", text->text);
    buffer_put(&out, "\n  ]\n}\n");
    return buffer_finish(&out, arena);
}

static bool merge_into(const char *path, LockEntries entries, Error *error) {
    SCOPED_ARENA(arena);
    const char *journal = arena_format(&arena, JOURNAL, path);
    LockEntries present;
    if (!lock_read(path, &present, &arena, error))
        return false;
    const char *before = file_exists(journal) ? NULL : format_lock(present, &arena);
    EACH(entry, entries)
        entries_put(&present, entry, &arena);
    const char *after = format_lock(present, &arena);
    return (text_equal(before, after) || file_write_durably(path, after, strlen(after), error)) &&
           (before || unlink(journal) == 0 || file_cannot("remove", journal, error));
}

static bool append_to_journal(const char *path, LockEntries entries, Error *error) {
    SCOPED_ARENA(arena);
    const char *journal = arena_format(&arena, JOURNAL, path);
    int file = open(journal, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    bool written = file >= 0;
    EACH(entry, entries)
        written = written && dprintf(file, "\n%d %s\n", VERSION,
                                     encode_line(&arena, TYPED(as_lock_entry, entry))) > 0;
    written = (written && fsync(file) == 0) || file_cannot("write", journal, error);
    if (file >= 0)
        close(file);
    return written;
}

static bool lock_folder(int folder, const char *path, Error *error) {
    if (folder >= 0 && flock(folder, LOCK_EX) == 0)
        return true;
    if (folder < 0 || (errno != ENOSYS && errno != EOPNOTSUPP && errno != EBADF))
        return file_cannot("lock the folder", path, error);
    error_warn(
        "the file system of %s has no locks (%s); let one run at a time update its lock files",
        path, strerror(errno));
    return true;
}

/* The file is replaced by renaming, so the lock is taken on its folder. */
static bool write_alone(const char *path, LockEntries entries,
                        bool (*write)(const char *, LockEntries, Error *), Error *error) {
    SCOPED_ARENA(arena);
    const char *parent = path_folder(&arena, path);
    if (!folder_make(parent, error))
        return false;
    int folder = open(parent, O_RDONLY | O_CLOEXEC);
    bool merged = lock_folder(folder, parent, error) && write(path, entries, error);
    if (folder >= 0)
        close(folder);
    return merged;
}

bool lock_update(const char *path, LockEntries entries, Error *error) {
    return write_alone(path, entries, merge_into, error);
}

bool lock_append(const char *path, LockEntries entries, Error *error) {
    return write_alone(path, entries, append_to_journal, error);
}

bool lock_has_journal(const char *path) {
    SCOPED_ARENA(arena);
    return file_exists(arena_format(&arena, JOURNAL, path));
}
