#include "model/job.h"

#include "base/file.h"

static json_t *call_at(const Job *job, const char *method, const Config *config, Place place,
                       bool flag, Error *error) {
    json_t *arguments =
        json_pack("[oOOb]", config_to_json(&job->parameters, config), place.size, place.gpu, flag);
    return job->call(job->script, method, arguments, error);
}

json_t *job_plan(const Job *job, const Config *config, Place place, Error *error) {
    return call_at(job, "plan", config, place, false, error);
}

json_t *job_record(const Job *job, const Config *config, Place place, bool verify, Error *error) {
    return call_at(job, "record", config, place, verify, error);
}

json_t *job_reference(const Job *job, const Config *config, Place place, Error *error) {
    return call_at(job, "reference", config, place, false, error);
}

json_t *job_check_sizes(const Job *job, const Config *config, Place place, Error *error) {
    return call_at(job, "check_sizes", config, place, false, error);
}

json_t *job_work(const Job *job, const json_t *size, Error *error) {
    return job->call(job->script, "work", json_pack("[O]", size), error);
}

bool job_focus(const Job *job, Place place, Error *error) {
    SCOPED_JSON *done =
        job->call(job->script, "focus", json_pack("[OO]", place.size, place.gpu), error);
    return done != NULL;
}

bool job_score(const Job *job, const Config *config, Result *result, Error *error) {
    if (result->status != STATUS_OK)
        return true;
    result->score = text_equal(job->objective, "energy") ? result->energy_mj : result->time_ms;
    if (!text_equal(job->objective, "function"))
        return true;
    json_t *arguments =
        json_pack("[oo]", config_to_json(&job->parameters, config), result_to_json(result));
    SCOPED_JSON *score = job->call(job->script, "score", arguments, error);
    result->score = json_number_value(score);
    return score != NULL;
}

char *job_cache_path(const Job *job, Arena *arena, const char *hash) {
    return file_by_hash(arena, job->cache, hash);
}

char *job_data_path(const Job *job, Arena *arena, const json_t *fill) {
    if (json_object_get(fill, "file"))
        return path_join(arena, job->folder, json_text_at(fill, "file"));
    return job_cache_path(job, arena, json_text_at(fill, "digest"));
}

char *job_size_text(const Job *job, Arena *arena, const json_t *size) {
    SCOPED_JSON *ordered = json_object();
    JSON_EACH(name, job->size_names)
        json_object_set(ordered, json_string_value(name),
                        json_object_get(size, json_string_value(name)));
    return json_object_size(ordered) ? json_pairs(arena, ordered)
                                     : arena_text(arena, "the only size");
}
