#include "compile/batch/partition.h"

#include "base/file.h"
#include "compile/batch/outline.h"
#include "compile/source/scan.h"
#include "compile/source/tokens.h"

#include <string.h>

enum { MAX_OWN_BYTES = 2 << 20, MAX_NESTING = 64 };

/* An #if that has not ended. */
typedef struct {
    const char *lines; /* it, and each #elif or #else so far; "" for an include guard */
    bool varies;       /* between variants */
} Condition;

typedef struct {
    const Unit *unit;
    Arena *arena;
    Buffer shared;
    Buffer own;
    Outline outline;
    Strings varying;  /* macros: the unit's, and those that `own` defines */
    Strings defined;  /* by `own`, unless there is one already */
    Strings imposed;  /* by `own`, whether or not there is */
    Strings finished; /* headers that a second #include would skip */
    Strings open;     /* files that are being written out */
    Condition conditions[MAX_NESTING];
    size_t depth;
    bool steered; /* `own` has set a macro that a later shared header would have to see */
} Partitioner;

bool macro_steers_headers(const char *name) {
    Strings starts = STRINGS("_", "NDEBUG", "CCCL_", "CUB_", "CUDA_", "CUTE_", "CUTLASS_",
                             "LIBCUDACXX_", "NV_", "THRUST_");
    EACH(start, starts)
        if (text_starts_with(name, *start))
            return true;
    return false;
}

static void add_once(Strings *list, Arena *arena, const char *item) {
    if (strings_find(*list, item) < 0)
        strings_add(list, arena, item);
}

static bool mentions(const char *line, Strings names) {
    for (Token token; (token = token_next(&line)).length;)
        if (token_is_name(token) && token_is_among(token, names))
            return true;
    return false;
}

/* Whether the second line is the #define in "#ifndef X, #define X". */
static bool is_default(const Line *first, const Line *second) {
    Directive test = directive_of(first->text);
    Directive definition = directive_of(second->text);
    return token_is(test.word, "ifndef") && token_is(definition.word, "define") &&
           token_equal(test.subject, definition.subject);
}

static bool has_guard(Lines lines) {
    int depth = 0;
    for (size_t i = 0;
         lines.count > 3 && is_default(&lines.items[0], &lines.items[1]) && i < lines.count; i++) {
        Token word = directive_of(lines.items[i].text).word;
        depth += token_is_any(word, "if ifdef ifndef") - token_is(word, "endif");
        if (depth == 0 || (depth == 1 && text_starts_with(word.start, "el")))
            return depth == 0 && i + 1 == lines.count;
    }
    return false;
}

static bool has_pragma_once(Lines lines) {
    EACH(line, lines)
        if (token_is(directive_of(line->text).word, "pragma") &&
            token_is(directive_of(line->text).subject, "once"))
            return true;
    return false;
}

static bool read_lines(const char *path, Lines *lines, Arena *arena) {
    SCOPED_BUFFER(text);
    *lines = file_read_code(path, &text, &(Error){0}) ? lines_of(text.data, arena) : (Lines){0};
    return text.data != NULL;
}

static const char *header_of(const Partitioner *self, const char *includer, const char *line) {
    const char *spelling = scan_included_by(line, self->arena);
    return spelling ? scan_resolve(".", self->unit->include, includer, spelling, self->arena)
                    : NULL;
}

/* Whether a header, with all that it includes, is the same for every variant. */
static bool is_constant(const Partitioner *self, const char *path, Strings *seen,
                        Strings *guarded) {
    SCOPED_ARENA(arena);
    Lines lines;
    if (strings_find(*seen, path) >= 0)
        return true;
    strings_add(seen, self->arena, path);
    if (!read_lines(path, &lines, &arena))
        return false;
    if (has_guard(lines) || has_pragma_once(lines))
        strings_add(guarded, self->arena, path);
    EACH(line, lines) {
        const char *header = header_of(self, path, line->text);
        if (header ? !is_constant(self, header, seen, guarded)
                   : mentions(line->text, self->varying))
            return false;
    }
    return true;
}

static bool is_conditional(const Partitioner *self) {
    for (size_t i = 0; i < self->depth; i++)
        if (self->conditions[i].lines[0])
            return true;
    return false;
}

/* The line goes there under the conditions that it stands under here. */
static bool share(Partitioner *self, const char *line) {
    bool movable = !self->steered && outline_is_outermost(&self->outline);
    for (size_t i = 0; i < self->depth; i++) {
        buffer_put(&self->shared, self->conditions[i].lines);
        movable &= !self->conditions[i].varies;
    }
    buffer_format(&self->shared, "%s\n", line);
    for (size_t i = 0; i < self->depth; i++)
        buffer_put(&self->shared, self->conditions[i].lines[0] ? "#endif\n" : "");
    return movable;
}

static bool add_lines(Partitioner *self, const char *path, Lines lines);

static bool write_out(Partitioner *self, const char *path) {
    Lines lines;
    if (!read_lines(path, &lines, self->arena))
        return false;
    bool once = has_pragma_once(lines);
    if (strings_find(self->open, path) >= 0)
        return once || has_guard(lines);
    if (!is_conditional(self) && (once || has_guard(lines)))
        strings_add(&self->finished, self->arena, path);
    const char *guard = arena_format(self->arena, "GRIDSMITH__ONCE_%s", digest_of_text(path).hex);
    if (once) {
        add_once(&self->imposed, self->arena, guard);
        buffer_format(&self->own, "#ifndef %1$s\n#define %1$s\n", guard);
    }
    bool added = add_lines(self, path, lines);
    buffer_put(&self->own, once ? "#endif\n" : "");
    return added;
}

static bool add_include(Partitioner *self, const char *includer, const char *line) {
    const char *path = header_of(self, includer, line);
    Strings guarded = {0};
    if (!path)
        return scan_included_by(line, self->arena) && share(self, line);
    if (strings_find(self->finished, path) >= 0)
        return true;
    if (self->outline.has_code || self->steered || is_conditional(self) || self->open.count > 1 ||
        !is_constant(self, path, &(Strings){0}, &guarded))
        return write_out(self, path);
    strings_extend(&self->finished, self->arena, guarded);
    return share(self, line);
}

static bool add_macro(Partitioner *self, Lines lines, const Line *line, bool is_guard) {
    Token subject = directive_of(line->text).subject;
    const char *name = token_text(subject, self->arena);
    bool steers = macro_steers_headers(name) && !is_guard;
    if (steers && !self->outline.has_code && !self->steered && !is_conditional(self) &&
        !mentions(line->text, self->varying))
        return share(self, line->text);
    self->steered |= steers;
    if (!pairs_get(self->unit->parameters, name))
        add_once(line > lines.items && is_default(line - 1, line) ? &self->defined : &self->imposed,
                 self->arena, name);
    add_once(&self->varying, self->arena, name);
    return outline_add_macro(line->text, &self->own);
}

static bool add_condition(Partitioner *self, const char *line, Token word, bool is_guard) {
    bool opens = text_starts_with(word.start, "if");
    if (opens ? self->depth == MAX_NESTING : self->depth == 0)
        return false;
    if (opens)
        self->conditions[self->depth++] = (Condition){""};
    Condition *condition = &self->conditions[self->depth - 1];
    if (!is_guard)
        *condition = (Condition){arena_format(self->arena, "%s%s\n", condition->lines, line),
                                 condition->varies || mentions(line, self->varying)};
    self->depth -= token_is(word, "endif");
    buffer_format(&self->own, "%s\n", line);
    return !strstr(line, "__has_include");
}

/* A pragma such as `pack` would carry over into the next variant. */
static bool add_other(Partitioner *self, const char *line, Directive directive) {
    if (!token_is(directive.subject, "once"))
        buffer_format(&self->own, "%s\n", line);
    return token_is(directive.word, "pragma")
               ? token_is_any(directive.subject, "once unroll nounroll message nv_diag_suppress")
               : token_is_any(directive.word, "# error line warning");
}

static bool add_line(Partitioner *self, const char *path, Lines lines, const Line *line,
                     bool guarded) {
    Directive directive = directive_of(line->text);
    bool is_guard =
        guarded && (POSITION(line, lines) < 2 || POSITION(line, lines) + 1 == lines.count);
    if (!directive.word.length)
        return outline_add_code(&self->outline, line->text, &self->own);
    if (token_is(directive.word, "include"))
        return add_include(self, path, line->text);
    if (token_is_any(directive.word, "define undef"))
        return add_macro(self, lines, line, is_guard);
    if (token_is_any(directive.word, "if ifdef ifndef elif else endif"))
        return add_condition(self, line->text, directive.word, is_guard);
    return add_other(self, line->text, directive);
}

static bool add_lines(Partitioner *self, const char *path, Lines lines) {
    bool guarded = self->open.count && has_guard(lines);
    bool added = self->open.count < MAX_NESTING;
    strings_add(&self->open, self->arena, path);
    for (const Line *line = lines.items; added && line < lines.items + lines.count; line++) {
        if (line == lines.items || line[-1].number + 1 != line->number ||
            directive_of(line[-1].text).word.length)
            buffer_format(&self->own, "#line %zu " PARTITION_FILE "\n", line->number);
        added = add_line(self, path, lines, line, guarded) && self->own.size < MAX_OWN_BYTES;
    }
    self->open.count--;
    return added;
}

/* A macro that was there before cannot be brought back once a variant has replaced it. And a name
 * that a variant declares would hide the global one, where alone it would add an overload; an
 * enumerator of that name makes the compiler say whether there is one. */
static const char *add_safeguards(Partitioner *self) {
    SCOPED_BUFFER(undo);
    EACH(name, self->imposed) {
        buffer_format(&self->shared, "#ifdef %s\n#error\n#endif\n", *name);
        buffer_format(&undo, "#undef %s\n", *name);
    }
    EACH(name, self->defined) {
        buffer_format(&self->shared, "#ifdef %1$s\n#define GRIDSMITH__HAD_%1$s\n#endif\n", *name);
        buffer_format(&undo, "#ifndef GRIDSMITH__HAD_%1$s\n#undef %1$s\n#endif\n", *name);
    }
    EACH(name, self->outline.declared)
        buffer_format(&self->shared, "#ifndef %1$s\nenum { %1$s };\n#endif\n", *name);
    return buffer_finish(&undo, self->arena);
}

bool partition_source(const Unit *unit, const char *text, Partition *partition, Arena *arena) {
    Partitioner self = {unit, arena, .outline = {arena}};
    EACH(macro, unit->parameters)
        strings_add(&self.varying, arena, macro->name);
    EACH(macro, unit->defines)
        if (!macro_steers_headers(macro->name))
            strings_add(&self.varying, arena, macro->name);
    bool parted = add_lines(&self, unit->source, lines_of(text, arena)) &&
                  outline_is_outermost(&self.outline);
    partition->undo = add_safeguards(&self);
    partition->shared = buffer_finish(&self.shared, arena);
    partition->own = buffer_finish(&self.own, arena);
    return parted;
}
