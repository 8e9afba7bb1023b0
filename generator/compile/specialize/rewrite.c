#include "compile/specialize/rewrite.h"

#include "base/file.h"
#include "compile/source/source.h"
#include "compile/specialize/facts.h"
#include "compile/specialize/kernel.h"
#include "compile/specialize/wrapper.h"

#include <stdlib.h>
#include <string.h>

/* Copies a text, with insertions. */
typedef struct {
    const char *start;
    const char *next;
    Buffer out;
} Editor;

static Buffer *before(Editor *editor, const Token *token) {
    buffer_add(&editor->out, editor->next, (size_t)(token->start - editor->next));
    editor->next = token->start;
    return &editor->out;
}

static Buffer *after(Editor *editor, const Token *token) {
    return before(editor, &(Token){token->start + token->length});
}

/* So that messages and asserts keep the user's line numbers. */
static void put_line_number(Editor *editor) {
    size_t number = 1;
    for (const char *at = editor->start; at < editor->next; at++)
        number += *at == '\n';
    buffer_format(&editor->out, "#line %zu\n", number);
}

/* Bounds of the kernel's own stay. */
static void edit_head(Editor *editor, const Declaration *kernel, const KernelFacts *facts) {
    const Token *place = kernel->name;
    if (!facts->block[0] || tokens_have_any(kernel->head, "__launch_bounds__ __maxnreg__"))
        return;
    EACH(word, kernel->head)
        place = token_is(*word, "__global__") ? word + 1 : place;
    buffer_format(before(editor, place),
                  facts->least_blocks ? "__launch_bounds__(%ld, %ld) " : "__launch_bounds__(%ld) ",
                  facts->block[0] * facts->block[1] * facts->block[2], facts->least_blocks);
}

static void edit_parameters(Editor *editor, const Declaration *kernel, const KernelFacts *facts) {
    EACH(tokens, kernel->parameters) {
        KernelParameter parameter = kernel_parameter(*tokens);
        if (!facts->parameters.items[POSITION(tokens, kernel->parameters)].is_restricted ||
            parameter.is_restricted)
            continue;
        if (!parameter.name || !(parameter.is_array || token_is_any(parameter.name[-1], "* const")))
            continue;
        buffer_put(before(editor, parameter.name),
                   parameter.is_array ? "(*__restrict__ " : " __restrict__ ");
        if (parameter.is_array) {
            buffer_put(after(editor, parameter.name), ")");
            editor->next = token_closing(parameter.name + 1, kernel->close)->start + 1;
        }
    }
}

/* The host code of the source may launch the kernel too, so the new parameter has a default if C++
 * allows that. */
static void edit_kernel(Editor *editor, const Declaration *kernel, const KernelFacts *facts,
                        bool is_alone) {
    Tokens body = kernel->body;
    if (body.count)
        edit_head(editor, kernel, facts);
    edit_parameters(editor, kernel, facts);
    if (facts->coarsen && !facts->grid[0])
        buffer_format(before(editor, kernel->close), "%sconst unsigned " FACTS_BLOCKS "%s",
                      kernel->parameters.count ? ", " : "", is_alone ? " = 0" : "");
    if (!body.count)
        return;
    wrapper_put_opening(before(editor, body.items), kernel, facts);
    put_line_number(editor);
    EACH(token, body)
        if (facts->unroll && statement_is_open_loop(token, body.items + body.count))
            buffer_format(before(editor, token), "_Pragma(\"unroll %ld\") ", facts->unroll);
    wrapper_put_closing(after(editor, &body.items[body.count - 1]), kernel, facts);
    put_line_number(editor);
}

/* One of the user's files. */
typedef struct {
    const char *path;
    const char *text;
    Declarations declarations; /* only if it mentions a kernel that is specialized */
    bool is_written_out;       /* it declares such a kernel, or includes a file that does */
    bool is_open;
    bool is_spent; /* it has been written out, and guards itself against a second time */
} File;

typedef struct {
    const Unit *unit;
    const char *folder;
    LIST(File) files;
    Arena *arena;
} Rewriter;

static File *file_at(const Rewriter *self, const char *path) {
    EACH(file, self->files)
        if (text_equal(file->path, path))
            return file;
    return NULL;
}

static size_t count_declarations(const Rewriter *self, const char *name) {
    size_t count = 0;
    EACH(file, self->files)
        EACH(declaration, file->declarations)
            count += kernel_is(declaration, name);
    return count;
}

static const char *with_kernels_edited(const Rewriter *self, const File *file) {
    Editor editor = {file->text, file->text};
    EACH(declaration, file->declarations)
        EACH(facts, self->unit->facts)
            if (kernel_is(declaration, facts->name) &&
                declaration->parameters.count == facts->parameters.count)
                edit_kernel(&editor, declaration, facts,
                            count_declarations(self, facts->name) == 1);
    buffer_put(&editor.out, editor.next);
    return buffer_finish(&editor.out, self->arena);
}

static bool guards_itself(const char *text, Arena *arena) {
    Lines lines = lines_of(text, arena);
    Directive first = directive_of(lines.count ? lines.items->text : "");
    return token_is(first.word, "ifndef") || strstr(text, "pragma once");
}

static void put_file(Buffer *out, const Rewriter *self, File *file);

/* A header's own includes are found from its folder, and must now be found from the source's. */
static void put_include(Buffer *out, const Rewriter *self, const File *includer, File *included,
                        size_t line) {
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

static void put_file(Buffer *out, const Rewriter *self, File *file) {
    const char *text = with_kernels_edited(self, file);
    bool is_header = file != self->files.items;
    file->is_open = true;
    for (size_t number = 1, length; *text; number++, text += length + (text[length] == '\n')) {
        length = strcspn(text, "\n");
        const char *line = arena_copy(self->arena, text, length);
        const char *spelling = scan_included_by(line, self->arena);
        File *included = spelling ? file_at(self, scan_resolve(self->folder, self->unit->include,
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

static void add_file(Rewriter *self, const char *path, const char *text) {
    File *file = LIST_ADD(self->arena, &self->files);
    *file = (File){path, text};
    EACH(facts, self->unit->facts) {
        if (!file->declarations.count && strstr(text, facts->name))
            declarations_add(&file->declarations, text, self->arena);
        EACH(declaration, file->declarations)
            file->is_written_out |= kernel_is(declaration, facts->name);
    }
}

static void mark_includers(const Rewriter *self, Pairs edges, const File *file) {
    EACH(edge, edges) {
        File *includer = text_equal(edge->text, file->path) ? file_at(self, edge->name) : NULL;
        if (includer && !includer->is_written_out) {
            includer->is_written_out = true;
            mark_includers(self, edges, includer);
        }
    }
}

bool specialize_source(const Unit *unit, const Scan *scan, const char *folder, Arena *arena,
                       const char **text, Strings *included, Error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(out);
    Rewriter self = {unit, folder, .arena = &scratch};
    bool expanded = source_expand(unit, scan, folder, arena, text, included, error);
    if (!expanded || !unit->facts.count)
        return expanded;
    add_file(&self, unit->source, *text);
    for (size_t i = 1; i < scan->files.count; i++) {
        SCOPED_BUFFER(header);
        if (!file_read_text(path_join(&scratch, folder, scan->files.items[i].name), &header, error))
            return false;
        add_file(&self, scan->files.items[i].name, buffer_finish(&header, &scratch));
    }
    EACH(file, self.files)
        if (file->is_written_out)
            mark_includers(&self, scan->edges, file);
    put_file(&out, &self, self.files.items);
    *text = buffer_finish(&out, arena);
    return true;
}
