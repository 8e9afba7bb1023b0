#include "compile/compilers/lean.h"

#include "compile/compilers/nvrtc_headers.h"
#include "compile/source/files.h"
#include "compile/source/slice.h"
#include "compile/source/tokens.h"

#include <string.h>

Unit lean_unit(const Unit *unit, Arena *arena) {
    Unit lean = *unit;
    lean.compiler = COMPILER_NVRTC;
    lean.flags = (Strings){0};
    EACH(flag, unit->flags)
        if (nvrtc_takes_option(*flag))
            strings_add(&lean.flags, arena, *flag);
    return lean;
}

/* A header stays if the code has one of the words. Most take far longer than a kernel does. */
static const struct {
    const char *start;
    const char *words;
} device_headers[] = {
    {"cooperative_groups", "cooperative_groups"},
    {"cub/", "cub"},
    {"cuda/", "cuda"},
    {"cuda.h", "CUtensorMap"},
    {"mma.h", "nvcuda"},
    {"algorithm", "std"},
    {"cuda_awbarrier"},
    {"cuda_bf"},
    {"cuda_fp"},
    {"cuda_pipeline"},
    {"cuComplex.h"},
    {"curand_kernel.h"},
    {"math_constants.h"},
};

static bool code_has_any(Lines lines, const char *words) {
    EACH(line, lines) {
        const char *at = token_is(directive_of(line->text).word, "include") ? "" : line->text;
        for (Token token; (token = token_next(&at)).length;)
            if (token_is_any(token, words))
                return true;
    }
    return false;
}

/* A source may rely on another of the toolkit's headers for the types of 16 bits. */
static const char *lean_include(const char *line, const char *header, Lines code) {
    bool is_needed = nvrtc_has_standard(header);
    for (size_t i = 0; i < COUNT_OF(device_headers); i++)
        if (text_starts_with(header, device_headers[i].start))
            is_needed = !device_headers[i].words || code_has_any(code, device_headers[i].words);
    if (is_needed)
        return line;
    return text_starts_with(header, "cu") ? "#include <cuda_bf16.h>" : "";
}

bool lean_text(const Unit *unit, const Scan *scan, const char **text, Arena *arena, Error *error) {
    SCOPED_ARENA(scratch);
    SCOPED_BUFFER(out);
    SourceFiles files = {unit, scan, ".", &scratch};
    if (!source_files_read(&files, *text, error))
        return false;
    EACH(file, files.all)
        file->is_written_out = true;
    const char *sliced = slice_source(unit, source_files_join(&files), SLICE_EVERYTHING, &scratch);
    Lines code = lines_of(sliced, &scratch);
    for (const char *at = sliced, *end; *at; at = end + (*end == '\n')) {
        end = strchrnul(at, '\n');
        const char *line = arena_copy(&scratch, at, (size_t)(end - at));
        const char *spelling = scan_included_by(line, &scratch);
        buffer_format(&out, "%s\n", spelling ? lean_include(line, spelling + 1, code) : line);
    }
    *text = buffer_finish(&out, arena);
    return true;
}

Strings lean_headers(const char *text, Arena *arena) {
    Strings lines = text_split(arena, text, "\n");
    Strings headers = {0};
    EACH(line, lines) {
        const char *spelling = scan_included_by(*line, arena);
        if (spelling)
            strings_add(&headers, arena, spelling + 1);
    }
    return headers;
}
