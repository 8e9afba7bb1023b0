#include "report/effects.h"

#include "base/random.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_NOISE 1e-5 /* a variance: no time is known to better than 0.3% */

enum { MOST_LEVELS = 16, MOST_PAIRED = 12, MOST_ROWS = 20000, SWEEPS = 80 };

typedef struct {
    uint8_t level[MAX_PARAMETERS];
    double residual;
} Row;

/* A table of effects, by the levels of one parameter or two. */
typedef struct Term {
    Effect effect;
    size_t cells;
    double *values;
    double *counts;
    double variance; /* that its values are expected to have, which is learnt */
    double freedom;  /* how many of them the rows have decided */
} Term;

typedef struct {
    LIST(Row) rows;
    LIST(Term) terms; /* first, one for each parameter */
    size_t levels[MAX_PARAMETERS];
    double noise;
    Arena arena;
} Fit;

/* Values that occur are numbered in the script's order. Where there are many, neighbours share. */
static void assign_levels(Fit *fit, size_t parameter, size_t values, Configs configs) {
    SCOPED_ARENA(arena);
    size_t *ranks = arena_new(&arena, values + 1, sizeof *ranks);
    EACH(config, configs)
        ranks[config->index[parameter] + 1] = 1;
    for (size_t i = 0; i < values; i++)
        ranks[i + 1] += ranks[i];
    fit->levels[parameter] = LESSER(ranks[values], MOST_LEVELS);
    EACH(config, configs)
        fit->rows.items[POSITION(config, configs)].level[parameter] =
            (uint8_t)(ranks[config->index[parameter]] * fit->levels[parameter] / ranks[values]);
}

static void add_rows(Fit *fit, const Parameters *parameters, Findings findings) {
    Configs configs = {0};
    Config config;
    Random random = {0};
    double mean = 0;
    EACH(finding, findings)
        if (finding->result.status == STATUS_OK && finding->result.time_ms > 0 &&
            random_below(&random, findings.count) < MOST_ROWS &&
            config_from_settings(parameters, finding->config, &config)) {
            *LIST_ADD(&fit->arena, &configs) = config;
            mean += LIST_ADD(&fit->arena, &fit->rows)->residual = log(finding->result.time_ms);
        }
    EACH(row, fit->rows) {
        row->residual -= mean / (double)fit->rows.count;
        fit->noise += row->residual * row->residual / (double)fit->rows.count;
    }
    for (size_t i = 0; i < parameters->count; i++)
        assign_levels(fit, i, parameters->items[i].values.count, configs);
}

static size_t cell_of(const Fit *fit, const Effect *effect, const Row *row) {
    return effect->is_pair ? row->level[effect->first] * fit->levels[effect->second] +
                                 row->level[effect->second]
                           : row->level[effect->first];
}

static void add_term(Fit *fit, Effect effect) {
    size_t cells = fit->levels[effect.first] * (effect.is_pair ? fit->levels[effect.second] : 1);
    Term term = {effect, cells, arena_new(&fit->arena, cells, sizeof(double)),
                 arena_new(&fit->arena, cells, sizeof(double)),
                 fit->noise / (effect.is_pair ? 20 : 1)};
    EACH(row, fit->rows)
        term.counts[cell_of(fit, &effect, row)]++;
    *LIST_ADD(&fit->arena, &fit->terms) = term;
}

/* Ridge regression of what the other terms leave. Its own penalty follows MacKay's rule, under
 * which a term that explains no more than noise would fades away. */
static void refit(Fit *fit, Term *term) {
    double changes[MOST_LEVELS * MOST_LEVELS] = {0};
    double penalty = fit->noise / fmax(term->variance, 1e-12);
    double squares = 0;
    EACH(row, fit->rows)
        changes[cell_of(fit, &term->effect, row)] += row->residual;
    term->freedom = 0;
    for (size_t i = 0; i < term->cells; i++) {
        changes[i] = (changes[i] - penalty * term->values[i]) / (term->counts[i] + penalty);
        term->values[i] += changes[i];
        squares += term->values[i] * term->values[i];
        term->freedom += term->counts[i] / (term->counts[i] + penalty);
    }
    EACH(row, fit->rows)
        row->residual -= changes[cell_of(fit, &term->effect, row)];
    term->variance = squares / fmax(term->freedom, 1e-9);
}

static void converge(Fit *fit) {
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        double rows = (double)fit->rows.count;
        double spare = rows;
        double squares = 0;
        double mean = 0;
        EACH(term, fit->terms) {
            refit(fit, term);
            spare -= term->freedom;
        }
        EACH(row, fit->rows)
            mean += row->residual / rows;
        EACH(row, fit->rows) {
            row->residual -= mean;
            squares += row->residual * row->residual;
        }
        fit->noise = fmax(squares / fmax(spare, rows / 4), LEAST_NOISE);
    }
}

/* What a pair's table says of either parameter alone belongs to that one's own. */
static void purify(Fit *fit, Term *pair) {
    size_t width = fit->levels[pair->effect.second];
    for (int side = 0; side < 2; side++) {
        Term *own = &fit->terms.items[side ? pair->effect.second : pair->effect.first];
        double means[MOST_LEVELS] = {0};
        for (size_t i = 0; i < pair->cells; i++)
            means[side ? i % width : i / width] +=
                pair->values[i] * (double)own->cells / (double)pair->cells;
        for (size_t i = 0; i < pair->cells; i++)
            pair->values[i] -= means[side ? i % width : i / width];
        for (size_t i = 0; i < own->cells; i++)
            own->values[i] += means[i];
    }
}

static Effect measure(const Term *term) {
    Effect effect = term->effect;
    double mean = 0;
    double variance = 0;
    for (size_t i = 0; i < term->cells; i++)
        mean += term->values[i] / (double)term->cells;
    for (size_t i = 0; i < term->cells; i++) {
        variance += pow(term->values[i] - mean, 2) / (double)term->cells;
        for (size_t k = 0; k < term->cells; k++)
            effect.range = fmax(effect.range, term->values[i] - term->values[k]);
    }
    effect.spread = sqrt(variance);
    return effect;
}

static int by_spread(const void *left, const void *right) {
    double gap = ((const Effect *)right)->spread - ((const Effect *)left)->spread;
    return (gap > 0) - (gap < 0);
}

static Effects measure_all(const Fit *fit, Arena *arena) {
    Effects effects = {0};
    double total = fit->noise;
    EACH(term, fit->terms)
        if (term->cells > 1)
            total += pow((*LIST_ADD(arena, &effects.all) = measure(term)).spread, 2);
    EACH(effect, effects.all)
        effect->share = effect->spread * effect->spread / total;
    if (effects.all.count)
        qsort(effects.all.items, effects.all.count, sizeof(Effect), by_spread);
    effects.unexplained = fit->noise / total;
    effects.noise = sqrt(fit->noise);
    return effects;
}

Effects effects_fit(const Parameters *parameters, Findings findings, Arena *arena) {
    Fit fit = {.noise = LEAST_NOISE};
    add_rows(&fit, parameters, findings);
    for (size_t i = 0; i < parameters->count && fit.rows.count; i++)
        add_term(&fit, (Effect){i});
    converge(&fit);
    Effects alone = measure_all(&fit, &fit.arena);
    for (size_t i = 0; i < LESSER(alone.all.count, MOST_PAIRED); i++)
        for (size_t k = 0; k < i; k++)
            add_term(&fit, (Effect){alone.all.items[k].first, alone.all.items[i].first, true});
    EACH(term, fit.terms) /* one that has faded could never return, though pairs now explain more */
        term->variance = fmax(term->variance, fit.noise / 20);
    converge(&fit);
    EACH(term, fit.terms)
        if (term->effect.is_pair)
            purify(&fit, term);
    Effects effects = measure_all(&fit, arena);
    arena_free(&fit.arena);
    return effects;
}
