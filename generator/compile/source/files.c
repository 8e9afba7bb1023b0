#include "compile/source/files.h"

#include "base/file.h"
#include "compile/source/tokens.h"

#include <stdlib.h>
#include <string.h>

bool source_files_read(SourceFiles *self, const char *text, Error *error) {
    *LIST_ADD(self->arena, &self->all) = (SourceFile){self->unit->source, text};
    for (size_t i = 1; i < self->scan->files.count; i++) {
        SCOPED_BUFFER(header);
        const char *path = self->scan->files.items[i].name;
        if (!file_read_code(path_join(self->arena, self->folder, path), &header, error))
            return false;
        *LIST_ADD(self->arena, &self->all) =
            (SourceFile){path, buffer_finish(&header, self->arena)};
    }
    return true;
}

static SourceFile *file_at(const SourceFiles *self, const char *path) {
    EACH(file, self->all)
        if (text_equal(file->path, path))
            return file;
    return NULL;
}

static bool guards_itself(const char *text, Arena *arena) {
    Lines lines = lines_of(text, arena);
    Directive first = directive_of(lines.count ? lines.items->text : "");
    return token_is(first.word, "ifndef") || strstr(text, "pragma once");
}

static void put_file(Buffer *out, const SourceFiles *self, SourceFile *file);

/* A header's own includes are found from its folder, and must now be found from the source's. */
static void put_include(Buffer *out, const SourceFiles *self, const SourceFile *includer,
                        SourceFile *included, size_t line) {
    Arena *arena = self->arena;
    const char *home = path_folder(arena, path_join(arena, self->folder, self->unit->source));
    if (!included->is_written_out) {
        buffer_format(
            out, "#include \"%s\"\n",
            scan_relative_path(arena, home, path_join(arena, self->folder, included->path)));
        return;
    }
    if (!included->is_open && !included->is_spent) {
        buffer_format(out, "#line 1 %s\n", text_c_literal(arena, included->path));
        put_file(out, self, included);
        included->is_spent = guards_itself(included->text, arena);
    }
    buffer_format(out, "#line %zu %s\n", line + 1, text_c_literal(arena, includer->path));
}

static void put_file(Buffer *out, const SourceFiles *self, SourceFile *file) {
    const char *text = file->text;
    bool is_header = file != self->all.items;
    file->is_open = true;
    for (size_t number = 1, length; *text; number++, text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        const char *line = arena_copy(self->arena, text, length);
        const char *spelling = scan_included_by(line, self->arena);
        SourceFile *included = spelling
                                   ? file_at(self, scan_resolve(self->folder, self->unit->include,
                                                                file->path, spelling, self->arena))
                                   : NULL;
        Directive directive = directive_of(line);
        if (token_is(directive.word, "line"))
            number = strtoul(directive.subject.start, NULL, 10) - 1;
        if (included && (is_header || included->is_written_out))
            put_include(out, self, file, included, number);
        else
            buffer_format(out, "%s\n",
                          is_header && token_is(directive.word, "pragma") &&
                                  token_is(directive.subject, "once")
                              ? ""
                              : line);
    }
    file->is_open = false;
}

static void mark_includers(const SourceFiles *self, const SourceFile *file) {
    EACH(edge, self->scan->edges) {
        SourceFile *includer =
            text_equal(edge->text, file->path) ? file_at(self, edge->name) : NULL;
        if (includer && !includer->is_written_out) {
            includer->is_written_out = true;
            mark_includers(self, includer);
        }
    }
}

const char *source_files_join(SourceFiles *self) {
    SCOPED_BUFFER(out);
    EACH(file, self->all)
        if (file->is_written_out)
            mark_includers(self, file);
    put_file(&out, self, self->all.items);
    return buffer_finish(&out, self->arena);
}
