#include "base/m4.h"

#include "base/install.h"
#include "base/process.h"

#include <string.h>

/* m4 has no way to escape a quote or a `$`, so stand-ins take their place while it runs. */
static const char special[] = "[|$\n";
static const char stand_ins[] = "\1\2\3\4";

/* All definitions go on the template's first line, so that m4's line numbers stay true. */
static const char prelude[] = "m4_changecom()m4_changequote(`[|', `|]')"
                              "m4_define([|m4_for|], [|m4_ifelse(m4_eval([|($2) <= ($3)|]), 1, "
                              "[|m4_pushdef([|$1|], m4_eval([|$2|]))$4[||]m4_popdef([|$1|])"
                              "m4_for([|$1|], m4_eval([|($2) + 1|]), [|$3|], [|$4|])|])|])";

typedef struct {
    Buffer definitions;
    const char *prefix;
    unsigned lists;
} Definer;

static char *translate(char *text, const char *from, const char *to) {
    for (char *at = text; (at = strpbrk(at, from)); at++)
        *at = to[strchr(from, *at) - from];
    return text;
}

static Typed write_macro(const void *data, Arena *arena) {
    (void)arena;
    const Macro *macro = (const Macro *)((const char *)data - offsetof(Macro, value));
    return macro->value.kind ? TYPED(as_value, &macro->value) : TYPED(as_rows, &macro->rows);
}

static const Schema as_meaning = {FORM_VALUE, sizeof(Value), .stand_in = write_macro};
static const Schema as_macros = MAP(Macro, value, &as_meaning);
const Schema as_rows = {FORM_LIST, sizeof(Rows), .item = &as_macros};

void m4_extend(Arena *arena, Macros *macros, Macros more) {
    EACH(macro, more)
        *LIST_ADD(arena, macros) = *macro;
}

static void push_macros(Definer *definer, Buffer *out, Macros macros);

/* A list's body has its own `$1`, so it is defined apart from the body that refers to it. */
static void put_rows(Definer *definer, Buffer *out, Rows rows) {
    SCOPED_BUFFER(body);
    EACH(row, rows) {
        push_macros(definer, &body, *row);
        buffer_put(&body, "$1[||]");
        EACH(macro, *row)
            buffer_format(&body, "m4_popdef([|%s%s|])", definer->prefix, macro->name);
    }
    unsigned number = definer->lists++;
    buffer_format(&definer->definitions, "m4_define([|m4_list%u|], [|%s|])", number,
                  buffer_text(&body));
    buffer_format(out, "m4_defn([|m4_list%u|])", number);
}

static void push_macros(Definer *definer, Buffer *out, Macros macros) {
    SCOPED_ARENA(arena);
    EACH(macro, macros) {
        buffer_format(out, "m4_pushdef([|%s%s|], ", definer->prefix, macro->name);
        if (macro->value.kind == VALUE_NONE)
            put_rows(definer, out, macro->rows);
        else if (macro->value.kind == VALUE_FLAG)
            buffer_format(out, "m4_defn([|m4_%s|])", macro->value.flag ? "first" : "second");
        else if (macro->value.kind == VALUE_TEXT)
            buffer_format(out, "[|[|%s|]|]",
                          translate(arena_text(&arena, macro->value.text), special, stand_ins));
        else
            buffer_put(out, value_text(&arena, macro->value));
        buffer_put(out, ")");
    }
}

static const char *input_for(const Template *template, Arena *arena) {
    SCOPED_BUFFER(members);
    Definer definer = {.prefix = template->prefix};
    buffer_format(&definer.definitions,
                  "%sm4_define([|m4_first|], [|$1|])m4_define([|m4_second|], [|$2|])", prelude);
    push_macros(&definer, &members, template->macros);
    buffer_format(&definer.definitions, "%s[||]%s", buffer_text(&members), template->text);
    return buffer_finish(&definer.definitions, arena);
}

/* Parts the trace of files read from m4's complaints, which it returns. */
static const char *read_trace(const char *trace, Arena *arena, Strings *included) {
    static const char opened[] = "input read from ";
    Strings lines = text_split(arena, trace, "\n");
    Strings complaints = {0};
    for (size_t i = 0; i < lines.count; i++) {
        const char *file = strstr(lines.items[i], opened);
        if (!text_starts_with(lines.items[i], "m4debug:"))
            strings_add(&complaints, arena, lines.items[i]);
        else if (file && included && !text_ends_with(file, " stdin"))
            strings_add(included, arena, file + strlen(opened));
    }
    return text_join(arena, complaints, "\n");
}

bool m4_expand(const Template *template, Arena *arena, const char **result, Strings *included,
               Error *error) {
    Command command = {
        .argv = STRINGS(install_m4(arena), "-P", "-E", "-E", "-di", "--nesting-limit=4096"),
        .folder = template->include,
        .input = input_for(template, arena),
        .package = "GNU m4"};
    CommandOutput output;
    if (!process_run(&command, arena, &output, error))
        return false;
    const char *complaints = read_trace(output.err, arena, included);
    *result = translate(arena_text(arena, output.out), stand_ins, special);
    if (output.status > ERROR_SIGNAL)
        return fail(error, ERROR_MISSING, "m4 died (%s); is there enough memory?",
                    strsignal(output.status - ERROR_SIGNAL));
    return output.status == 0 || fail(error, ERROR_INPUT, "%s", complaints);
}
