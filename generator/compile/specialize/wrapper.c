#include "compile/specialize/wrapper.h"

#include "compile/specialize/facts.h"
#include "compile/specialize/kernel.h"

#define INLINED "__attribute__((always_inline))"

enum { MOST_PIECES = 3, LEAST_PIECE = 4, LONGEST_COPIED = 800 /* tokens */ };

static const char axes[] = "xyz";

/* The least power of two that is not below it. */
static int64_t power_above(int64_t count) {
    int64_t power = 1;
    while (power < count)
        power *= 2;
    return power;
}

void wrapper_put_opening(Buffer *out, const Declaration *kernel, const KernelFacts *facts) {
    SCOPED_BUFFER(formals);
    if (!facts->keeps_indices)
        buffer_put(
            &formals,
            "const uint3 threadIdx, const uint3 blockIdx, const dim3 blockDim, const dim3 gridDim");
    EACH(tokens, kernel->parameters) {
        KernelParameter parameter = kernel_parameter(*tokens);
        if (!parameter.is_copied)
            continue;
        buffer_separate(&formals, ",\n            ");
        buffer_format(&formals, "decltype(%1$.*2$s) %1$.*2$s", parameter.name->start,
                      parameter.name->length);
    }
    buffer_format(out,
                  "{\n    // Specialized by Gridsmith. The body is as it was written.\n    auto "
                  "gs_body = [&](%s) " INLINED " {\n",
                  buffer_text(&formals));
}

/* An index below a known count. The compiler follows known bits much further than it does bounds.
 */
static const char *bounded(const char *name, size_t axis, int64_t count, Arena *arena) {
    if (count < 2)
        return count ? "0" : arena_format(arena, "%s.%c", name, axes[axis]);
    return arena_format(arena, "%s.%c & %ldu", name, axes[axis], power_above(count) - 1);
}

static const char *index_of(const char *name, const int64_t counts[3], const KernelFacts *coarsened,
                            Arena *arena) {
    Strings parts = {0};
    for (size_t axis = 0; axis < 3; axis++)
        strings_add(&parts, arena,
                    coarsened && coarsened->axis == (int64_t)axis
                        ? "gs_block"
                        : bounded(name, axis, counts[axis], arena));
    return arena_format(arena, "uint3{%s}", text_join(arena, parts, ", "));
}

static const char *extents_of(const char *name, const int64_t counts[3],
                              const KernelFacts *coarsened, Arena *arena) {
    Strings parts = {0};
    for (size_t axis = 0; axis < 3; axis++)
        strings_add(&parts, arena,
                    counts[axis] ? arena_format(arena, "%ld", counts[axis])
                    : coarsened && coarsened->axis == (int64_t)axis
                        ? FACTS_BLOCKS
                        : arena_format(arena, "%s.%c", name, axes[axis]));
    return arena_format(arena, "dim3(%s)", text_join(arena, parts, ", "));
}

static const char *value_of(const char *name, const ParameterFacts *facts, Arena *arena) {
    if (facts->is_known)
        return arena_format(arena, "(decltype(%s))%ldLL", name, facts->value);
    if (facts->bits)
        return arena_format(arena, "(decltype(%1$s))(%1$s & %2$#lx)", name, facts->bits);
    return facts->align
               ? arena_format(arena,
                              "(decltype(%1$s))__builtin_assume_aligned((const void *)%1$s, %2$ld)",
                              name, facts->align)
               : name;
}

static const char *call_of(const Declaration *kernel, const KernelFacts *facts, Arena *arena) {
    const KernelFacts *coarsened = facts->coarsen ? facts : NULL;
    Strings values = {0};
    if (!facts->keeps_indices)
        strings_extend(&values, arena,
                       STRINGS(index_of("threadIdx", facts->block, NULL, arena),
                               index_of("blockIdx", facts->grid, coarsened, arena),
                               extents_of("blockDim", facts->block, NULL, arena),
                               extents_of("gridDim", facts->grid, coarsened, arena)));
    EACH(tokens, kernel->parameters) {
        KernelParameter parameter = kernel_parameter(*tokens);
        if (parameter.is_copied)
            strings_add(&values, arena,
                        value_of(token_text(*parameter.name, arena),
                                 &facts->parameters.items[POSITION(tokens, kernel->parameters)],
                                 arena));
    }
    return arena_format(arena, "gs_body(%s);", text_join(arena, values, ",\n            "));
}

/* For the functions that the body calls, which read the real ones. */
static void put_assumptions(Buffer *out, const Declaration *kernel, const KernelFacts *facts) {
    for (size_t axis = 0; facts->block[0] && axis < 3; axis++)
        buffer_format(out, "    __builtin_assume(blockDim.%c == %ld);\n", axes[axis],
                      facts->block[axis]);
    EACH(parameter, facts->parameters) {
        const Token *name =
            kernel_parameter(kernel->parameters.items[POSITION(parameter, facts->parameters)]).name;
        if (parameter->bits && parameter->value)
            buffer_format(out, "    __builtin_assume(%.*s >= %ld);\n", name->length, name->start,
                          parameter->value);
    }
}

/* Runs the script's blocks that belong to one launched block. `count` ends them, unless it is NULL.
 */
static void put_loop(Buffer *out, const KernelFacts *facts, const char *launched, const char *count,
                     bool is_unrolled) {
    buffer_format(
        out,
        "        _Pragma(\"unroll%s\") for (unsigned gs_part = 0; gs_part < %ld; gs_part++) {\n",
        is_unrolled ? "" : " 1", facts->coarsen);
    buffer_format(out, "            const unsigned gs_block = (%s) * %ld + gs_part;\n", launched,
                  facts->coarsen);
    if (count)
        buffer_format(out, "            if (gs_block >= %s) break;\n", count);
    if (facts->has_shared)
        buffer_put(
            out,
            "            if (gs_part) __syncthreads(); // before shared memory is used again\n");
    buffer_put(out, "            gs_run(gs_block);\n        }\n");
}

/* A kernel's own test of its index keeps the compiler from moving one block's loads above the last
 * one's stores. So most of a known grid is cut into pieces whose sizes are powers of two, each with
 * a copy of the code. The high bits of the index are constant there, and the test folds away. */
static void put_coarsened(Buffer *out, const Declaration *kernel, const KernelFacts *facts,
                          Arena *arena) {
    const char *index = arena_format(arena, "blockIdx.%c", axes[facts->axis]);
    bool is_copied = !facts->unroll && kernel->body.count <= LONGEST_COPIED;
    int64_t count = facts->grid[facts->axis];
    int64_t whole = count / facts->coarsen;
    int64_t launched = (count + facts->coarsen - 1) / facts->coarsen;
    int64_t first = 0;
    buffer_format(out,
                  "    auto gs_run = [&](const unsigned gs_block) " INLINED
                  " {\n        %s\n    };\n    ",
                  call_of(kernel, facts, arena));
    for (int piece = 0; is_copied && piece < MOST_PIECES && whole - first > LEAST_PIECE; piece++) {
        int64_t size = power_above(whole - first) / 2;
        buffer_format(out, "if (%s < %ld) {\n", index, first + size);
        put_loop(out, facts, arena_format(arena, "%ld | (%s & %ld)", first, index, size - 1), NULL,
                 true);
        buffer_put(out, "    } else ");
        first += size;
    }
    int64_t size = power_above(launched - first);
    buffer_put(out, "{\n");
    put_loop(out, facts,
             count && first % size == 0
                 ? arena_format(arena, "%ld | (%s & %ld)", first, index, size - 1)
                 : index,
             !count             ? FACTS_BLOCKS
             : whole < launched ? arena_format(arena, "%ld", count)
                                : NULL,
             is_copied);
    buffer_put(out, "    }\n");
}

void wrapper_put_closing(Buffer *out, const Declaration *kernel, const KernelFacts *facts) {
    SCOPED_ARENA(arena);
    buffer_put(out, "\n    };\n");
    put_assumptions(out, kernel, facts);
    if (facts->coarsen)
        put_coarsened(out, kernel, facts, &arena);
    else
        buffer_format(out, "    %s\n", call_of(kernel, facts, &arena));
    buffer_put(out, "}\n");
}
