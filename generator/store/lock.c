#include "store/lock.h"

#include "base/file.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FORMAT "gridsmith-lock"
enum { VERSION = 1 };

static bool is_ranked(json_t *ranked) {
    json_t *config = NULL;
    double time_ms = 0;
    return json_unpack(ranked, "{so sF s[]}", "config", &config, "time_ms", &time_ms, "cubins") ==
               0 &&
           json_is_object(config);
}

static bool is_entry(json_t *entry) {
    const char *text = NULL;
    bool whole = json_unpack(entry, "{ss ss s{ss ss} s{} s{} s{} s[]}", "job", &text, "compiler",
                             &text, "gpu", "name", &text, "arch", &text, "size", "files", "inputs",
                             "runners_up") == 0 &&
                 is_ranked(json_object_get(entry, "winner"));
    JSON_EACH(ranked, json_object_get(entry, "runners_up"))
        whole &= is_ranked(ranked);
    const char *arch = json_text_at(json_object_get(entry, "gpu"), "arch");
    return whole && (entry_is_host(entry) || text_starts_with(arch, "sm_"));
}

json_t *lock_read(const char *path, Error *error) {
    static const char remedy[] = "restore it from version control, or delete it and tune again";
    if (!file_exists(path))
        return json_array();
    SCOPED_JSON *lock = json_read_file(path, error);
    json_t *entries = json_object_get(lock, "entries");
    bool valid = lock || fail_within(error, "the lock file is damaged; %s: ", remedy);
    if (valid && text_equal(json_text_at(lock, "format"), FORMAT) &&
        json_integer_at(lock, "version") > VERSION)
        valid = fail(error, ERROR_INPUT, "%s was written by a newer Gridsmith; upgrade to read it",
                     path);
    if (valid && !(text_equal(json_text_at(lock, "format"), FORMAT) && json_is_array(entries)))
        valid = fail(error, ERROR_INPUT,
                     "%s is not a lock file of Gridsmith's; choose another with --lock", path);
    JSON_EACH(entry, entries)
        if (valid && !is_entry(entry))
            valid = fail(error, ERROR_INPUT, "%s: entry %zu is incomplete; %s", path,
                         entry_index + 1, remedy);
    return valid ? json_incref(entries) : NULL;
}

json_t *lock_find(const json_t *entries, const char *job, const char *gpu, const json_t *size) {
    JSON_EACH(entry, entries)
        if (text_equal(json_text_at(entry, "job"), job) && text_equal(entry_gpu_name(entry), gpu) &&
            json_equal(json_object_get(entry, "size"), size))
            return entry;
    return NULL;
}

static const char *order_of(Arena *arena, const json_t *entry) {
    return arena_format(arena, "%s\n%s\n%s", json_text_at(entry, "job"), entry_gpu_name(entry),
                        json_line(arena, json_object_get(entry, "size")));
}

/* Keeps the list sorted, with numbers in their natural order. */
static void insert(json_t *entries, json_t *entry) {
    SCOPED_ARENA(arena);
    size_t at = 0;
    int order = -1;
    while (at < json_array_size(entries) &&
           (order = strverscmp(order_of(&arena, json_array_get(entries, at)),
                               order_of(&arena, entry))) < 0)
        at++;
    if (order == 0)
        json_array_set(entries, at, entry);
    else
        json_array_insert(entries, at, entry);
}

/* One line for each member, and for each runner-up and file, so that a diff shows what changed. */
static void put_member(Buffer *out, const char *key, const json_t *value, Arena *arena) {
    Strings lines = {0};
    JSON_EACH(item, value)
        strings_add(&lines, arena, json_line(arena, item));
    JSON_EACH_KEY(name, text_equal(key, "files") || text_equal(key, "inputs") ? value : NULL) {
        SCOPED_JSON *quoted = json_string(name);
        strings_add(&lines, arena,
                    arena_format(arena, "%s: %s", json_line(arena, quoted),
                                 json_line(arena, json_object_get(value, name))));
    }
    const char *brackets = json_is_array(value) ? "[]" : "{}";
    if (lines.count)
        buffer_format(out, "      \"%s\": %c\n        %s\n      %c", key, brackets[0],
                      text_join(arena, lines, ",\n        "), brackets[1]);
    else
        buffer_format(out, "      \"%s\": %s", key, json_line(arena, value));
}

static const char *format_lock(const json_t *entries, Arena *arena) {
    Strings members = STRINGS("job", "gpu", "size", "objective", "winner", "baseline", "runners_up",
                              "compiler", "files", "inputs");
    SCOPED_BUFFER(out);
    buffer_format(&out, "{\n  \"format\": \"" FORMAT "\",\n  \"version\": %d,\n  \"entries\": [",
                  VERSION);
    JSON_EACH(entry, entries) {
        buffer_put(&out, entry_index ? ",\n    {" : "\n    {");
        for (size_t i = 0; i < members.count; i++)
            if (json_object_get(entry, members.items[i])) {
                buffer_put(&out, i ? ",\n" : "\n");
                put_member(&out, members.items[i], json_object_get(entry, members.items[i]), arena);
            }
        buffer_put(&out, "\n    }");
    }
    buffer_put(&out, "\n  ]\n}\n");
    return buffer_finish(&out, arena);
}

static bool merge_into(const char *path, const json_t *entries, Error *error) {
    SCOPED_ARENA(arena);
    SCOPED_JSON *present = lock_read(path, error);
    SCOPED_JSON *merged = json_array();
    JSON_EACH(entry, present)
        insert(merged, entry);
    JSON_EACH(entry, entries)
        insert(merged, entry);
    const char *text = format_lock(merged, &arena);
    return present &&
           (json_equal(present, merged) || file_write_durably(path, text, strlen(text), error));
}

/* The file is replaced by renaming, so the lock is taken on its folder. */
bool lock_update(const char *path, const json_t *entries, Error *error) {
    SCOPED_ARENA(arena);
    if (!folder_make(path_folder(&arena, path), error))
        return false;
    int folder = open(path_folder(&arena, path), O_RDONLY | O_CLOEXEC);
    flock(folder, LOCK_EX);
    bool merged = merge_into(path, entries, error);
    close(folder);
    return merged;
}
