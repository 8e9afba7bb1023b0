#include "model/job.h"

#include "base/file.h"

const Schema as_objective = CHOICE(((const char *const[]){"time", "energy", "function", NULL}));
const Schema as_reference_kind =
    CHOICE(((const char *const[]){"c", "kernel", "files", "baseline", "python", NULL}));

const Schema as_work = RECORD(Work,
    FIELD(Work, bytes, &as_measure, OPTIONAL),
    FIELD(Work, flops, &as_measure, OPTIONAL));

static const Schema as_budget = RECORD(Budget,
    FIELD(Budget, evals, &as_integer, OPTIONAL),
    FIELD(Budget, seconds, &as_real, OPTIONAL));

static const Schema as_group =
    RECORD(Group,
    FIELD(Group, name, &as_text),
    FIELD(Group, axes, &as_parameters),
    FIELD(Group, chosen, &as_settings),
    FIELD(Group, order, &as_strings, OPTIONAL));

static const Schema as_backward =
    RECORD(Backward,
    FIELD(Backward, job, &as_text),
    FIELD(Backward, gradients, &as_pairs),
    FIELD(Backward, place, &as_text));

const Schema as_job = RECORD(Job,
    FIELD(Job, name, &as_text),
    FIELD(Job, group, POINTER_TO(&as_group), OPTIONAL),
    FIELD(Job, backward, POINTER_TO(&as_backward), OPTIONAL),
    FIELD(Job, captured, &as_text, OPTIONAL),
    FIELD(Job, stride_count, &as_integer, OPTIONAL),
    FIELD(Job, parameters, &as_parameters),
    FIELD(Job, sizes, &as_sizes),
    FIELD(Job, domain, &as_domain, OPTIONAL),
    FIELD(Job, weights, LIST_OF(&as_real), OPTIONAL),
    FIELD(Job, variants, &as_integer, OPTIONAL),
    FIELD(Job, size_names, &as_strings),
    FIELD(Job, size_c_names, &as_strings),
    FIELD(Job, constraints, &as_strings),
    FIELD(Job, reference_parameters, &as_strings, OPTIONAL),
    FIELD(Job, checks_off, &as_strings),
    FIELD(Job, specialize, &as_strings),
    FIELD(Job, include, &as_strings),
    FIELD(Job, options, &as_pairs, OPTIONAL),
    FIELD(Job, budget, &as_budget),
    FIELD(Job, objective, &as_objective),
    FIELD(Job, objectives, &as_strings, OPTIONAL),
    FIELD(Job, reference, &as_reference_kind),
    FIELD(Job, siblings, &as_integer),
    FIELD(Job, compiler, &as_compiler, OPTIONAL),
    FIELD(Job, main, &as_text, OPTIONAL),
    FIELD(Job, accepts, &as_flag),
    FIELD(Job, states_check_sizes, &as_flag),
    FIELD(Job, prepares, &as_flag, OPTIONAL),
    FIELD(Job, energy, &as_flag),
    FIELD(Job, flush, &as_flag),
    FIELD(Job, graph, &as_flag, OPTIONAL));

Sizes job_keys(const Job *job) {
    static Size whole;
    return job->domain.count ? (Sizes){&whole, 1} : job->sizes;
}

char *job_cache_path(const Job *job, Arena *arena, Digest hash) {
    return file_by_hash(arena, job->cache, hash);
}

char *job_data_path(const Job *job, Arena *arena, const Fill *fill) {
    return fill->file ? path_join(arena, job->folder, fill->file)
                      : job_cache_path(job, arena, fill->digest);
}

const char *job_size_text(const Job *job, Arena *arena, Size size) {
    if (job->domain.count && !size.count)
        return "the domain";
    Size ordered = {0};
    EACH(name, job->size_names)
        *LIST_ADD(arena, &ordered) = (Extent){*name, size_get(size, *name)};
    return ordered.count ? map_text(arena, TYPED(as_size, &ordered)) : "the only size";
}

const char *job_range_text(const Job *job, Arena *arena, Size least, Size limit) {
    Strings spans = {0};
    EACH(name, job->size_names) {
        int64_t first = GREATER(size_get(least, *name), 0);
        int64_t last = size_get(limit, *name);
        if (last >= 0)
            strings_add(&spans, arena,
                        first == last
                            ? arena_format(arena, "%s=%ld", *name, last)
                            : arena_format(arena, "%s from %ld to %ld", *name, first, last));
    }
    return text_join(arena, spans, " and ");
}
