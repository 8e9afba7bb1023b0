#include "search/descent.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_GAIN 0.015 /* over the plain configuration */
#define LEAST_STEP 0.007 /* from one round to the next */
#define KIND_COST 0.003  /* so that a kind which gains nothing is not applied */
enum { FIRST_CONFIGS = 3, NEAR_CONFIGS = 10 };

static const Scored *find(const Descent *self, const Config *config) {
    EACH(scored, self->tried)
        if (config_equal(&scored->config, config))
            return scored;
    return NULL;
}

double descent_score(const Descent *descent, const Config *config) {
    const Scored *scored = find(descent, config);
    return scored ? scored->score : INFINITY;
}

static double cost_of(const Descent *self, const Config *config) {
    double score = descent_score(self, config);
    double kinds = 0;
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        kinds += config->special.form[kind] != 0;
    return isfinite(score) ? score + KIND_COST * kinds * fabs(score) : score;
}

static bool beats(double score, double other, double margin) {
    return isfinite(other) ? score < other - margin * fabs(other) : isfinite(score);
}

static bool has(Configs configs, const Config *config) {
    EACH(own, configs)
        if (config_equal(own, config))
            return true;
    return false;
}

Configs descent_best(const Descent *descent, size_t most) {
    Configs best = {0};
    for (const Config *next = descent->plain.items; next && best.count < most;) {
        next = NULL;
        EACH(scored, descent->tried)
            if (specialization_is_any(scored->config.special) &&
                specialization_is_within(scored->config.special, descent->forms) &&
                beats(scored->score, descent_score(descent, descent->plain.items), LEAST_GAIN) &&
                !has(best, &scored->config) &&
                (!next || cost_of(descent, &scored->config) < cost_of(descent, next)))
                next = &scored->config;
        if (next)
            *LIST_ADD(descent->arena, &best) = *next;
    }
    return best;
}

static Config with_form(Config config, SpecialKind kind, size_t form) {
    config.special.form[kind] = (uint16_t)form;
    return config;
}

/* A form that is not allowed gives way to the next that is, or else to none. */
static void add(const Descent *self, Configs *batch, Config config) {
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++) {
        uint16_t *form = &config.special.form[kind];
        unsigned from_here = *form ? self->forms.of[kind] >> *form : 0;
        *form = from_here ? (uint16_t)(*form + __builtin_ctz(from_here)) : 0;
    }
    if (!find(self, &config) && !has(*batch, &config))
        *LIST_ADD(self->arena, batch) = config;
}

static bool measure(Descent *self, Configs batch, const Config *best, Error *error) {
    double *scores = arena_new(self->arena, batch.count, sizeof *scores);
    if (batch.count && !self->measure(self->context, batch, best, scores, error))
        return false;
    EACH(config, batch)
        *LIST_ADD(self->arena, &self->tried) = (Scored){*config, scores[POSITION(config, batch)]};
    return true;
}

/* One kind may lose more than the others gain, so each is also tried alone. */
static void add_likely(const Descent *self, Configs *batch) {
    enum { BY_FOUR = 2, BY_FOUR_IN_Y = 5, THIRTY_TWO_TIMES = 3 };
    const Specialization usual = {
        {BLOCK_BOUNDED, SIZES_EXACT, RESTRICT_PLAIN, BY_FOUR, THIRTY_TWO_TIMES}};
    Config centre = self->plain.items[0];
    centre.special = (Specialization){{BLOCK_BOUNDED, SIZES_EXACT, RESTRICT_PLAIN}};
    Config aligned = with_form(centre, SPECIAL_RESTRICT, RESTRICT_ALIGNED);
    for (size_t i = 0; i < LESSER(self->plain.count, FIRST_CONFIGS); i++) {
        Config other = self->plain.items[i];
        other.special = centre.special;
        add(self, batch, other);
    }
    add(self, batch, aligned);
    add(self, batch, with_form(aligned, SPECIAL_UNROLL, THIRTY_TWO_TIMES));
    add(self, batch, with_form(centre, SPECIAL_UNROLL, THIRTY_TWO_TIMES));
    add(self, batch, with_form(centre, SPECIAL_COARSEN, BY_FOUR));
    add(self, batch, with_form(centre, SPECIAL_COARSEN, BY_FOUR_IN_Y));
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        add(self, batch, with_form(self->plain.items[0], kind, usual.form[kind]));
}

bool descent_begin(Descent *descent, const Config *seed, bool *gains, Error *error) {
    Configs batch = {0};
    add(descent, &batch, descent->plain.items[0]);
    if (seed)
        add(descent, &batch, *seed);
    add_likely(descent, &batch);
    bool measured = measure(descent, batch, NULL, error);
    *gains = descent_best(descent, 1).count > 0;
    return measured;
}

static int distance(const Config *left, const Config *right) {
    int sum = 0;
    for (size_t i = 0; i < MAX_PARAMETERS; i++)
        sum += LESSER(abs(left->index[i] - right->index[i]), 3);
    return sum;
}

/* The nearest come first, and among those the ones that were best when they were plain. */
static void add_near_configs(const Descent *self, Configs *batch, const Config *centre) {
    size_t added = 0;
    for (int reach = 1; reach <= 3 * MAX_PARAMETERS && added < NEAR_CONFIGS; reach++)
        EACH(plain, self->plain) {
            Config config = *plain;
            config.special = centre->special;
            if (added < NEAR_CONFIGS && distance(plain, centre) == reach) {
                add(self, batch, config);
                added++;
            }
        }
}

/* Each change that gained by itself, all at once. */
static Config combined(const Descent *self, const Config *centre) {
    Config all = *centre;
    EACH(plain, self->plain) {
        Config config = *plain;
        config.special = centre->special;
        all = descent_score(self, &config) < descent_score(self, &all) ? config : all;
    }
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++) {
        Config best = *centre;
        for (size_t form = 0; form < special_form_count(kind); form++) {
            Config other = with_form(*centre, kind, form);
            best = specialization_is_within(other.special, self->forms) &&
                           cost_of(self, &other) < cost_of(self, &best)
                       ? other
                       : best;
        }
        all.special.form[kind] = best.special.form[kind];
    }
    return all;
}

bool descent_step(Descent *descent, bool *gains, Error *error) {
    Configs best = descent_best(descent, 1);
    Config centre = best.count ? best.items[0] : descent->plain.items[0];
    Configs batch = {0};
    Configs last = {0};
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        for (size_t form = 0; form < special_form_count(kind); form++)
            add(descent, &batch, with_form(centre, kind, form));
    add_near_configs(descent, &batch, &centre);
    if (!measure(descent, batch, &centre, error))
        return false;
    add(descent, &last, combined(descent, &centre));
    if (!measure(descent, last, &centre, error))
        return false;
    *gains = beats(descent_score(descent, descent_best(descent, 1).items),
                   descent_score(descent, &centre), LEAST_STEP);
    return true;
}

bool descent_gains(Descent *descent, const Config *config, double gains[SPECIAL_KINDS],
                   Error *error) {
    Configs batch = {0};
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++)
        add(descent, &batch, with_form(*config, kind, 0));
    if (!measure(descent, batch, config, error))
        return false;
    for (SpecialKind kind = 0; kind < SPECIAL_KINDS; kind++) {
        Config without = with_form(*config, kind, 0);
        double ratio = descent_score(descent, &without) / descent_score(descent, config);
        gains[kind] =
            config->special.form[kind] && isfinite(ratio) && descent_score(descent, config) > 0
                ? ratio
                : 0;
    }
    return true;
}
