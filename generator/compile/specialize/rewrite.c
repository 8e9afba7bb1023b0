#include "compile/specialize/rewrite.h"

#include "compile/source/files.h"
#include "compile/source/source.h"
#include "compile/specialize/facts.h"
#include "compile/specialize/kernel.h"
#include "compile/specialize/wrapper.h"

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

/* Reading a large header takes long, and one that does not name a kernel declares none. */
static Declarations declarations_of(const Unit *unit, const char *text, Arena *arena) {
    Declarations found = {0};
    EACH(facts, unit->facts)
        if (!found.count && strstr(text, facts->name))
            declarations_add(&found, text, arena);
    return found;
}

static size_t count_declarations(const SourceFiles *files, const Declarations *by_file,
                                 const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < files->all.count; i++)
        EACH(declaration, by_file[i])
            count += kernel_is(declaration, name);
    return count;
}

static void edit_file(const SourceFiles *files, const Declarations *by_file, SourceFile *file) {
    Editor editor = {file->text, file->text};
    EACH(declaration, by_file[POSITION(file, files->all)])
        EACH(facts, files->unit->facts) {
            if (!kernel_is(declaration, facts->name))
                continue;
            file->is_written_out = true;
            if (declaration->parameters.count == facts->parameters.count)
                edit_kernel(&editor, declaration, facts,
                            count_declarations(files, by_file, facts->name) == 1);
        }
    buffer_put(&editor.out, editor.next);
    file->text = buffer_finish(&editor.out, files->arena);
}

bool specialize_source(const Unit *unit, const Scan *scan, const char *folder, Arena *arena,
                       const char **text, Strings *included, Error *error) {
    SCOPED_ARENA(scratch);
    SourceFiles files = {unit, scan, folder, &scratch};
    bool expanded = source_expand(unit, scan, folder, arena, text, included, error);
    if (!expanded || !unit->facts.count)
        return expanded;
    if (!source_files_read(&files, *text, error))
        return false;
    Declarations *by_file = arena_new(&scratch, files.all.count, sizeof *by_file);
    EACH(file, files.all)
        by_file[POSITION(file, files.all)] = declarations_of(unit, file->text, &scratch);
    EACH(file, files.all)
        edit_file(&files, by_file, file);
    *text = arena_text(arena, source_files_join(&files));
    return true;
}
