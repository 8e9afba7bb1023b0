#include "compile/source/implied.h"

#include "base/file.h"
#include "compile/source/scan.h"
#include "compile/source/tokens.h"

#include <string.h>

static const char *const names[] = {"block_size_x", "block_size_y", "block_size_z",
                                    "grid_size_x",  "grid_size_y",  "grid_size_z"};

typedef struct {
    bool used[COUNT_OF(names)];
    bool owned[COUNT_OF(names)];
} Uses;

static void note_line(Uses *uses, const char *line) {
    Strings owners = STRINGS("define", "ifdef", "ifndef", "defined", "int", "unsigned", "long",
                             "size_t", "uint", "uint32_t", "int32_t", "auto", ".");
    Token before = {"", 0};
    for (Token token; (token = token_next(&line)).length;
         before = token_is(token, "(") && token_is(before, "defined") ? before : token) {
        const char *after = line + strspn(line, " \t");
        for (size_t i = 0; i < COUNT_OF(names); i++)
            if (token_is(token, names[i])) {
                uses->used[i] = true;
                uses->owned[i] |=
                    token_is_among(before, owners) || (after[0] == '=' && after[1] != '=');
            }
    }
}

/* What stands under "#ifndef kernel_tuner" is never compiled. */
static void note_text(Uses *uses, const char *text, Arena *arena) {
    Lines lines = strstr(text, "_size_") ? lines_of(text, arena) : (Lines){0};
    int skipped = 0;
    EACH(line, lines) {
        Directive directive = directive_of(line->text);
        if (skipped)
            skipped += token_is_any(directive.word, "if ifdef ifndef") -
                       token_is_any(directive.word, skipped == 1 ? "endif else" : "endif");
        else if (token_is(directive.word, "ifndef") && token_is(directive.subject, "kernel_tuner"))
            skipped = 1;
        else
            note_line(uses, line->text);
    }
}

Strings implied_macros(const char *folder, const Unit *unit, Arena *arena) {
    SCOPED(scan_free) Scan scan = {0};
    SCOPED_BUFFER(text);
    Uses uses = {0};
    Strings implied = {0};
    Error reported_later;
    scan_unit(&scan, folder, unit, &reported_later);
    EACH(file, scan.files)
        if (file_read_code(path_join(&scan.arena, folder, file->name), &text, &reported_later))
            note_text(&uses, text.data, &scan.arena);
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (uses.used[i] && !uses.owned[i])
            strings_add(&implied, arena, names[i]);
    return implied;
}
