#include "tune/fingerprint.h"

enum { DIGITS = 16 };

static const struct {
    const char *name;
    const char *phrase;
} inputs[] = {
    {"set", "the --set values"},
    {"options", "the compiler options (kernel, flags, defines, include or arch)"},
    {"arguments", "the arguments (args, their data, or the tolerance)"},
    {"launch", "the launch expressions (block, grid, shared or steps)"},
    {"accepts", "accepts or check_sizes"},
    {"reference", "the reference"},
    {"method", "the objective or the flush setting"},
};

static json_t *brief(Digest digest) {
    return json_stringn(digest.hex, DIGITS);
}

json_t *fingerprint_of(const Job *job, Toolchain *toolchain, const Config *config, Place place,
                       Error *error) {
    const Config *anchor = text_equal(job->reference, "baseline") ? job->baseline : config;
    SCOPED_JSON *record = job_record(job, config, place, false, error);
    SCOPED_JSON *reference = record ? job_reference(job, anchor, place, error) : NULL;
    SCOPED_JSON *sizes = reference ? job_check_sizes(job, config, place, error) : NULL;
    SCOPED_JSON *files = json_object();
    if (!sizes || !units_add_sources(json_object_get(record, "units"), toolchain, files, error) ||
        !reference_add_sources(reference, toolchain, files, error))
        return NULL;
    SCOPED_JSON *accepts = json_pack("[OO]", json_object_get(record, "accepts"), sizes);
    return json_pack("{sO s{so so so so so so so}}", "files", files, "inputs", "accepts",
                     brief(json_digest(accepts)), "arguments",
                     brief(json_digest(json_object_get(record, "arguments"))), "launch",
                     brief(json_digest(json_object_get(record, "steps"))), "method",
                     brief(DIGEST(job->objective, job->flush ? "cold" : "warm")), "options",
                     brief(json_digest(json_object_get(record, "units"))), "reference",
                     brief(reference_digest(reference)), "set", brief(json_digest(job->options)));
}

static const char *first_change(const json_t *entry, const json_t *now, const Toolchain *toolchain,
                                Arena *arena) {
    const json_t *files = json_object_get(entry, "files");
    const char *file = toolchain_changed_file(toolchain, files);
    JSON_EACH_KEY(path, json_object_get(now, "files"))
        if (!file && !json_object_get(files, path))
            file = path;
    if (file)
        return arena_format(arena, "%s has changed", file);
    for (size_t i = 0; i < COUNT_OF(inputs); i++)
        if (!json_equal(json_object_get(json_object_get(entry, "inputs"), inputs[i].name),
                        json_object_get(json_object_get(now, "inputs"), inputs[i].name)))
            return arena_format(arena, "%s changed", inputs[i].phrase);
    return NULL;
}

static bool meets_constraints(const Job *job, const Config *config, Place place, bool *holds,
                              Error *error) {
    uint64_t read = 0;
    bool evaluated = job_focus(job, place, error);
    *holds = true;
    for (size_t i = 0; evaluated && *holds && i < json_array_size(job->constraints); i++)
        evaluated = job->constraint(job->script, i, config, holds, &read, error);
    return evaluated;
}

bool fingerprint_check(const Job *job, Toolchain *toolchain, const json_t *entry,
                       const char **change, Arena *arena, Error *error) {
    const json_t *winner = json_object_get(json_object_get(entry, "winner"), "config");
    Config config;
    bool valid = config_from_json(&job->parameters, winner, &config);
    if (valid && !meets_constraints(job, &config, entry_place(entry), &valid, error))
        return false;
    if (!valid) {
        *change =
            arena_format(arena, "params or where changed, and no longer allow the winner (%s)",
                         json_pairs(arena, winner));
        return true;
    }
    SCOPED_JSON *now = fingerprint_of(job, toolchain, &config, entry_place(entry), error);
    *change = now ? first_change(entry, now, toolchain, arena) : NULL;
    return now != NULL;
}
