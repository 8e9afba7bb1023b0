#include "compile/trace.h"

#include "base/file.h"
#include "base/process.h"
#include "compile/source/declarations.h"
#include "compile/toolchain.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Most accesses widen nothing, and so need no atomic. */
static const char touch_function[] =
    "\n.visible .global .align 8 .b8 " TRACE_VARIABLE "[%zu];\n"
    ".func gs_touch(.reg .b64 at, .reg .b64 bytes, .reg .b64 column) {\n"
    "    .reg .b64 window, start, end;\n"
    "    .reg .pred is;\n"
    "    mov.u64 window, " TRACE_VARIABLE ";\n"
    "next:\n"
    "    ld.global.u64 start, [window];\n"
    "    ld.global.u64 end, [window+8];\n"
    "    setp.eq.u64 is, end, 0;\n"
    "    @is ret;\n"
    "    setp.lt.u64 is, at, start;\n"
    "    setp.ge.or.u64 is, at, end, is;\n"
    "    @is add.u64 window, window, %zu;\n"
    "    @is bra next;\n"
    "    add.u64 window, window, column;\n"
    "    add.u64 bytes, at, bytes;\n"
    "    ld.global.u64 start, [window];\n"
    "    ld.global.u64 end, [window+8];\n"
    "    setp.lt.u64 is, at, start;\n"
    "    @is red.global.min.u64 [window], at;\n"
    "    setp.gt.u64 is, bytes, end;\n"
    "    @is red.global.max.u64 [window+8], bytes;\n"
    "    ret;\n"
    "}\n";

typedef struct {
    const char *guard;   /* its predicate, or "" */
    const char *address; /* "%rd4+16" */
    long bytes;
    bool reads;
    bool writes;
} Access;

/* From a vector's length and its element's type, as in ld.global.v4.f32 or atom.add.f16x2. */
static long bytes_of(Strings qualifiers) {
    long lanes = 1;
    long bits = 0;
    EACH(word, qualifiers) {
        char *rest = NULL;
        size_t letters = strspn(*word, "bfsuv");
        long number = letters ? strtol(*word + letters, &rest, 10) : 0;
        if (number && **word == 'v')
            lanes = number;
        else if (number)
            bits = text_equal(rest, "x2") ? 2 * number : number;
    }
    return lanes * bits / 8;
}

static bool is_elsewhere(Strings qualifiers) {
    EACH(word, qualifiers)
        if (token_is_any((Token){*word, (int)strcspn(*word, ":")}, "shared local param const"))
            return true;
    return false;
}

/* False unless the statement reaches global memory through a register. */
static bool read_access(const char *statement, Access *access, Arena *arena) {
    size_t guard = *statement == '@' ? strcspn(statement, " \t") : 0;
    const char *opcode = statement + guard + strspn(statement + guard, " \t");
    Strings words = text_split(arena, arena_copy(arena, opcode, strcspn(opcode, " \t\n")), ".");
    const char *bracket = strrchr(statement, '[');
    if (!bracket || !words.count || bracket[1 + strspn(bracket + 1, " ")] != '%')
        return false;
    bool is_copy = text_starts_with(opcode, "cp.async.c");
    bool is_atomic = strings_find(STRINGS("atom", "red"), words.items[0]) >= 0;
    const char *after = bracket + strcspn(bracket, "]");
    *access = (Access){
        .guard = arena_copy(arena, statement, guard),
        .address = arena_copy(arena, bracket + 1, (size_t)(after - bracket - 1)),
        .bytes = is_copy ? strtol(after + strspn(after, "], \t"), NULL, 10) : bytes_of(words),
        .reads = is_copy || is_atomic || strings_find(STRINGS("ld", "ldu"), words.items[0]) >= 0,
        .writes = is_atomic || text_equal(words.items[0], "st"),
    };
    return (access->reads || access->writes) && (is_copy || !is_elsewhere(words));
}

static void put_call(Buffer *out, const Access *access, size_t column) {
    size_t base = strcspn(access->address, "+");
    buffer_format(
        out,
        "{ .reg .b64 gs_at; add.s64 gs_at, %.*s, %s; %s call gs_touch, (gs_at, %ld, %zu); "
        "}\n\t",
        (int)base, access->address, access->address[base] ? access->address + base + 1 : "0",
        access->guard, access->bytes, column);
}

/* A statement starts after any brace, label or comment. Inline PTX may put several on a line. */
static void put_line(Buffer *out, const char *line, Arena *arena) {
    while (*line) {
        size_t gap = strspn(line, " \t{}");
        size_t label = strcspn(line + gap, " \t:.;");
        gap += line[gap + label] == ':' ? label + 1 + strspn(line + gap + label + 1, " \t") : 0;
        size_t length = strcspn(line + gap, text_starts_with(line + gap, "//") ? "" : ";");
        Access access;
        buffer_add(out, line, gap);
        line += gap;
        if (read_access(arena_copy(arena, line, length), &access, arena)) {
            if (access.reads)
                put_call(out, &access, offsetof(TraceWindow, read));
            if (access.writes)
                put_call(out, &access, offsetof(TraceWindow, written));
        }
        length += line[length] == ';';
        buffer_add(out, line, length);
        line += length;
    }
    buffer_put(out, "\n");
}

/* The calls take registers, and a block of any size must still fit. */
void trace_instrument(Buffer *ptx) {
    SCOPED_ARENA(arena);
    Strings lines = text_split(&arena, ptx->data, "\n");
    bool needs_limit = false;
    ptx->size = 0;
    EACH(line, lines) {
        SCOPED_ARENA(scratch);
        if (strstr(*line, ".entry ") || strstr(*line, "ntid ") || strstr(*line, ".maxnreg "))
            needs_limit = strstr(*line, ".entry ") != NULL;
        if (needs_limit && **line == '{')
            buffer_put(ptx, ".maxnreg 64\n");
        needs_limit &= **line != '{';
        put_line(ptx, *line, &scratch);
        if (text_starts_with(*line, ".address_size"))
            buffer_format(ptx, touch_function, (TRACE_MOST_WINDOWS + 1) * sizeof(TraceWindow),
                          sizeof(TraceWindow));
    }
    buffer_extend(ptx, 1)[0] = '\0';
}

bool trace_assemble(Buffer *ptx, Error *error) {
    SCOPED_ARENA(arena);
    const char *toolkit = toolkit_find(&arena, error);
    const char *ptxas = toolkit ? toolkit_program(&arena, toolkit, "ptxas") : NULL;
    const char *target = strstr(buffer_text(ptx), "\n.target ");
    if (!ptxas || !target)
        return fail(error, ERROR_MISSING,
                    "the driver is older than the toolkit, which has no ptxas; update the driver, "
                    "or install the whole toolkit");
    target += strlen("\n.target ");
    const char *folder = folder_temporary(&arena, P_tmpdir, error);
    Command command = {STRINGS(ptxas, "-arch", arena_copy(&arena, target, strcspn(target, ", \n")),
                               "traced.ptx", "-o", "traced.cubin"),
                       folder};
    bool is_done = folder &&
                   file_write_text(path_join(&arena, folder, "traced.ptx"), ptx->data, error) &&
                   process_succeed(&command, &arena, &(CommandOutput){0}, error);
    buffer_free(ptx);
    is_done = is_done && file_read(path_join(&arena, folder, "traced.cubin"), ptx, error);
    if (folder)
        folder_remove(folder);
    return is_done;
}
