#include "compile/source/scan.h"

#include "base/embedded.h"
#include "base/file.h"
#include "compile/source/tokens.h"

#include <string.h>

enum { MAX_FILES = 10000 };

typedef struct {
    Scan *scan;
    const char *folder;
    Strings include;
} Scanner;

char *scan_tidy_path(Arena *arena, const char *path) {
    Strings parts = text_split(arena, path, "/");
    size_t kept = 0;
    for (size_t i = 0; i < parts.count; i++) {
        if (text_equal(parts.items[i], "..") && kept && !text_equal(parts.items[kept - 1], ".."))
            kept--;
        else if (!text_equal(parts.items[i], "."))
            parts.items[kept++] = parts.items[i];
    }
    parts.count = kept;
    return arena_format(arena, "%s%s", path[0] == '/' ? "/" : "", text_join(arena, parts, "/"));
}

const char *scan_relative_path(Arena *arena, const char *folder, const char *file) {
    Strings from = text_split(arena, scan_tidy_path(arena, path_absolute(arena, folder)), "/");
    Strings to = text_split(arena, scan_tidy_path(arena, path_absolute(arena, file)), "/");
    Strings way = {0};
    size_t shared = 0;
    while (shared < LESSER(from.count, to.count) &&
           text_equal(from.items[shared], to.items[shared]))
        shared++;
    for (size_t i = shared; i < from.count; i++)
        strings_add(&way, arena, "..");
    strings_extend(&way, arena, (Strings){to.items + shared, to.count - shared});
    return way.count ? text_join(arena, way, "/") : ".";
}

const char *scan_included_by(const char *line, Arena *arena) {
    Directive directive = directive_of(line);
    const char *name = directive.subject.start;
    return token_is(directive.word, "include") && (*name == '"' || *name == '<')
               ? arena_copy(arena, name, 1 + strcspn(name + 1, "\">\n"))
               : NULL;
}

const char *scan_resolve(const char *folder, Strings include, const char *includer,
                         const char *spelling, Arena *arena) {
    Strings folders = {0};
    if (spelling[0] == '"')
        strings_add(&folders, arena, path_folder(arena, includer));
    strings_extend(&folders, arena, include);
    for (size_t i = 0; i < folders.count; i++) {
        const char *path = path_join(arena, folders.items[i], spelling + 1);
        const char *tidy = scan_tidy_path(arena, path);
        if (file_exists(path_join(arena, folder, path)))
            return file_exists(path_join(arena, folder, tidy)) ? tidy : path;
    }
    return NULL;
}

static bool scan_file(const Scanner *scanner, const char *path, const char *name, Error *error);

static bool scan_text(const Scanner *scanner, const char *path, const char *text, Error *error) {
    Scan *scan = scanner->scan;
    if (scan->files.count > MAX_FILES)
        return fail(error, ERROR_INPUT, "%s: a source may include at most %d files", path,
                    MAX_FILES);
    SCOPED_ARENA(scratch);
    Lines lines = strstr(text, "include") ? lines_of(text, &scratch) : (Lines){0};
    EACH(line, lines) {
        const char *spelling = scan_included_by(line->text, &scan->arena);
        scan->has_computed |=
            !spelling && token_is_any(directive_of(line->text).word, "include include_next");
        const char *found =
            spelling ? scan_resolve(scanner->folder, scanner->include, path, spelling, &scan->arena)
                     : NULL;
        if (found)
            *LIST_ADD(&scan->arena, &scan->edges) = (Pair){path, found};
        if (found && !scan_file(scanner, found, spelling + 1, error))
            return false;
        if (spelling && !found && strings_find(scan->foreign, spelling + 1) < 0)
            strings_add(&scan->foreign, &scan->arena, spelling + 1);
    }
    return true;
}

static bool scan_file(const Scanner *scanner, const char *path, const char *name, Error *error) {
    Scan *scan = scanner->scan;
    const char *full = path_join(&scan->arena, scanner->folder, path);
    SCOPED_BUFFER(text);
    if (name && file_read(full, &text, error) && text_starts_with(text.data, "\xEF\xBB\xBF"))
        pairs_set(&scan->marked, &scan->arena, name, path);
    if (pairs_get(scan->files, path))
        return true;
    if (!file_read_text(full, &text, error))
        return false;
    pairs_set(&scan->files, &scan->arena, path, digest_of_text(text.data).hex);
    code_tidy(&text);
    if (!name)
        scan->text = arena_text(&scan->arena, text.data);
    return scan_text(scanner, path, text.data, error);
}

bool scan_unit(Scan *scan, const char *folder, const Unit *unit, Error *error) {
    if (unit->builtin)
        scan->text = embedded_text(unit->source);
    return unit->builtin ||
           scan_file(&(Scanner){scan, folder, unit->include}, unit->source, NULL, error);
}

void scan_free(Scan *scan) {
    arena_free(&scan->arena);
}
