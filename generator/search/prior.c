#include "search/prior.h"

#include "search/algebra.h"

#include <stdlib.h>
#include <strings.h>

enum { LEAST_EXAMPLES = 4, MOST_EXAMPLES = 16384 };

/* Other tools write truth values as 0 and 1, and may change the case of names. */
static Value find_setting(Settings settings, const char *name) {
    Value value = settings_get(settings, name);
    EACH(setting, settings)
        if (!value.kind && strcasecmp(setting->name, name) == 0)
            value = setting->value;
    return value;
}

/* A number stands for itself, so that one which the script lacks still has its place among those
 * that it has. NAN for a text that the script lacks. */
static float feature_of(const Parameter *parameter, Value value) {
    if (value.kind != VALUE_TEXT)
        return value.kind == VALUE_FLAG ? (float)value.flag : (float)value_number(value);
    EACH(own, parameter->values)
        if (value_equal(*own, value))
            return -1e6f - (float)POSITION(own, parameter->values);
    return NAN;
}

static bool read_features(const Prior *prior, Settings settings, float *features) {
    for (uint64_t rest = prior->shared; rest; rest &= rest - 1) {
        const Parameter *parameter = &prior->parameters->items[__builtin_ctzll(rest)];
        Value value = find_setting(settings, parameter->name);
        if (!value.kind || isnan(*features++ = feature_of(parameter, value)))
            return false;
    }
    return true;
}

static Config nearest_config(const Prior *prior, const float *features) {
    Config config = {0};
    for (uint64_t rest = prior->shared; rest; rest &= rest - 1, features++) {
        const Parameter *parameter = &prior->parameters->items[__builtin_ctzll(rest)];
        float nearest = INFINITY;
        EACH(value, parameter->values) {
            float gap = fabsf(feature_of(parameter, *value) - *features);
            if (gap < nearest)
                config.index[__builtin_ctzll(rest)] = (uint16_t)POSITION(value, parameter->values);
            nearest = fminf(nearest, gap);
        }
    }
    return config;
}

static int by_target(const void *left, const void *right) {
    float a = ((const Example *)left)->target;
    float b = ((const Example *)right)->target;
    return (a > b) - (a < b);
}

/* The best first. Of findings that differ only in what this search lacks, the best counts. */
static Examples examples_of(const Prior *prior, Findings findings, Arena *arena) {
    SCOPED(digest_map_free) DigestMap seen = {0};
    size_t width = (size_t)__builtin_popcountll(prior->shared);
    Examples examples = {0};
    size_t kept = 0;
    EACH(finding, findings) {
        const Result *result = &finding->result;
        float *features = arena_new(arena, width, sizeof *features);
        if (read_features(prior, finding->config, features))
            *LIST_ADD(arena, &examples) =
                (Example){features, result->status == STATUS_OK ? (float)result->score : INFINITY};
    }
    if (examples.count)
        qsort(examples.items, examples.count, sizeof(Example), by_target);
    EACH(example, examples) {
        Digest key = digest_of(example->features, width * sizeof(float));
        if (!digest_map_get(&seen, key))
            examples.items[kept++] = *example;
        digest_map_set(&seen, key, example);
    }
    return (Examples){examples.items, kept};
}

/* Ties share a rank. Of too many, the best half of the limit stay, and an even spread of the rest.
 */
static void score_ranks(Examples *examples) {
    for (size_t first = 0, end = 0; first < examples->count; first = end) {
        while (end < examples->count &&
               examples->items[end].target == examples->items[first].target)
            end++;
        for (size_t i = first; i < end; i++)
            examples->items[i].target =
                normal_score((float)(first + end) / 2 / (float)examples->count);
    }
    for (size_t i = 0; i < LESSER(examples->count, MOST_EXAMPLES); i++)
        examples->items[i] = examples->items[thinned(i, examples->count, MOST_EXAMPLES)];
    examples->count = LESSER(examples->count, MOST_EXAMPLES);
}

bool priors_add(Priors *priors, const char *name, Findings findings, const Parameters *parameters,
                Arena *arena) {
    SCOPED_ARENA(scratch);
    Prior prior = {arena_text(arena, name), parameters};
    EACH(parameter, *parameters)
        if (findings.count && parameter->values.count > 1 &&
            find_setting(findings.items[findings.count - 1].config, parameter->name).kind)
            prior.shared |= 1ULL << POSITION(parameter, *parameters);
    Examples examples = examples_of(&prior, findings, &scratch);
    if (priors->count == MAX_PRIORS || examples.count < 2 || findings.count < LEAST_EXAMPLES)
        return false;
    for (size_t i = 0; i < LESSER(examples.count, PRIOR_FAVOURITES); i++)
        *LIST_ADD(arena, &prior.favourites) = nearest_config(&prior, examples.items[i].features);
    score_ranks(&examples);
    prior.forest =
        forest_fit(examples, (size_t)__builtin_popcountll(prior.shared), &(Random){0}, arena);
    *LIST_ADD(arena, priors) = prior;
    return true;
}

float prior_predict(const Prior *prior, const Config *config) {
    float features[MAX_PARAMETERS];
    float *next = features;
    for (uint64_t rest = prior->shared; rest; rest &= rest - 1) {
        const Parameter *parameter = &prior->parameters->items[__builtin_ctzll(rest)];
        *next++ =
            feature_of(parameter, parameter->values.items[config->index[__builtin_ctzll(rest)]]);
    }
    return forest_predict(&prior->forest, features);
}
