#include "compile/diagnosis.h"

#include "compile/source/tokens.h"

#include <string.h>

enum { OTHERS = 8 };

static const char *first_error(const Variant *variant, Arena *arena) {
    const Binary *failure = variant_failure(variant);
    Strings lines = text_split(arena, failure ? failure->log : "", "\n");
    EACH(line, lines)
        if (strstr(*line, "error"))
            return *line;
    return "";
}

static bool is_about_the_text(const char *complaint) {
    Strings kinds = STRINGS("is undefined", "expected ", "open source file", "has no member",
                            "host function", "No such file", "not declared", "not name a type",
                            "cannot run", "undefined reference", "is a tuned parameter",
                            "execution space", "not a template", "must be a class or namespace");
    EACH(kind, kinds)
        if (strstr(complaint, *kind))
            return !strstr(complaint, "assert") && !strstr(complaint, "#error directive") ==
                                                       !strstr(complaint, "is a tuned parameter");
    return false;
}

/* Between them they take each parameter from one end of its values to the other. */
static Config spread_config(const Job *job, size_t number) {
    Config config = {0};
    EACH(parameter, job->parameters) {
        size_t i = POSITION(parameter, job->parameters);
        size_t turn = (number * (2 * i + 1) + i) % OTHERS;
        config.index[i] = (uint16_t)((turn * (parameter->values.count - 1) + OTHERS / 2) /
                                     (OTHERS - 1) % parameter->values.count);
    }
    return config;
}

bool diagnosis_is_shared(const Job *job, const Variant *failed, Place place, Pool *pool,
                         bool *shared, Error *error) {
    SCOPED_ARENA(arena);
    Variant others[OTHERS] = {0};
    const char *complaint = first_error(failed, &arena);
    bool worked = true;
    *shared = is_about_the_text(complaint);
    for (size_t i = 0; *shared && worked && i < OTHERS; i++) {
        Config config = spread_config(job, i);
        if (variant_plan(&others[i], job, &config, place, &(Error){0})) /* `where` may forbid it */
            worked = variant_request_first(&others[i], pool, error);
    }
    for (Variant *variant = others; variant < others + OTHERS; variant++) {
        if (*shared && worked && variant->builds.count) {
            worked = variant_build(variant, pool, error);
            *shared = worked && text_equal(first_error(variant, &arena), complaint);
        }
        variant_free(variant);
    }
    return worked;
}

/* A compiler's log quotes the line at fault, as it was written. */
static bool declares_a_parameter(const Unit *unit, const char *log) {
    SCOPED_ARENA(arena);
    Token before = {"", 0};
    for (Token token; (token = token_next(&log)).length; before = token)
        if (token_is_any(before,
                         "int unsigned long short size_t bool float double auto typename class") &&
            pairs_get(unit->parameters, token_text(token, &arena)))
            return true;
    return false;
}

const char *diagnosis_advice(const Variant *failed, Pool *pool) {
    const Unit *first = failed->plan.units.items;
    SCOPED(variant_free)
    Variant again = variant_of_plan(&failed->plan,
                                    (Place){.gpu = &(Gpu){.arch = first->target}, COMPILER_NVCC});
    if (declares_a_parameter(first, variant_failure(failed)->log))
        return "\nThe source declares a name that is also a parameter, and so a macro. Rename one, "
               "or give the parameter "
               "{macro = false} and pass its value another way, such as in `kernel = function(c) "
               "... end`.";
    if (first->compiler != COMPILER_NVRTC)
        return "";
    if (!variant_build(&again, pool, &(Error){0}))
        return strstr(variant_failure(failed)->log, "open source file")
                   ? "\nIf that is a host's header, install the whole toolkit and set `compiler = "
                     "\"nvcc\"`."
                   : "";
    return variant_failure(&again)
               ? ""
               : "\nnvcc compiles this source, though NVRTC cannot: set `compiler = \"nvcc\"` in "
                 "the job.";
}
