#include "compile/diagnosis.h"

#include <string.h>

enum { WITNESSES = 8 };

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
static Config witness(const Job *job, size_t number) {
    Config config = {0};
    EACH(parameter, job->parameters) {
        size_t i = POSITION(parameter, job->parameters);
        size_t turn = (number * (2 * i + 1) + i) % WITNESSES;
        config.index[i] = (uint16_t)((turn * (parameter->values.count - 1) + WITNESSES / 2) /
                                     (WITNESSES - 1) % parameter->values.count);
    }
    return config;
}

bool diagnosis_is_shared(const Job *job, const Variant *failed, Place place, Pool *pool,
                         Target target, bool *shared, Error *error) {
    SCOPED_ARENA(arena);
    Variant witnesses[WITNESSES] = {0};
    const char *complaint = first_error(failed, &arena);
    bool worked = true;
    *shared = is_about_the_text(complaint);
    for (size_t i = 0; *shared && worked && i < WITNESSES; i++) {
        Config config = witness(job, i);
        if (variant_plan(&witnesses[i], job, &config, place,
                         &(Error){0})) /* it may break a constraint */
            worked = variant_request(&witnesses[i], pool, target, COMPILE_ALONE, error);
        variant_hurry(&witnesses[i]);
    }
    for (Variant *variant = witnesses; variant < witnesses + WITNESSES; variant++) {
        if (*shared && worked && variant->build_count)
            *shared = (worked = variant_wait(variant, pool, error)) &&
                      text_equal(first_error(variant, &arena), complaint);
        variant_free(variant);
    }
    return worked;
}

const char *diagnosis_advice(const Variant *failed, Pool *pool, Target target) {
    SCOPED(variant_free) Variant again = {failed->config, failed->plan};
    Error unusable;
    if (target_compiler(target) != COMPILER_NVRTC)
        return "";
    if (!variant_request(&again, pool, (Target){target.arch, .nvcc = true}, COMPILE_ALONE,
                         &unusable))
        return strstr(variant_failure(failed)->log, "open source file")
                   ? "\nIf that is a host's header, install the whole toolkit and set `compiler = "
                     "\"nvcc\"`."
                   : "";
    variant_hurry(&again);
    return variant_wait(&again, pool, &unusable) && !variant_failure(&again)
               ? "\nnvcc compiles this source, though NVRTC cannot: set `compiler = \"nvcc\"` in "
                 "the job."
               : "";
}
