#include "report/explanation.h"

#include "report/effects.h"

#include <math.h>

#define NEGLIGIBLE 0.01    /* a standard deviation of log time */
#define NOTABLE_SHARE 0.02 /* of the variance, for a pair */
#define STILL_GAINING 1.005

enum {
    REGISTERS_PER_SM = 65536,
    RESERVED_SHARED = 1024,
    SHOWN_INTERACTIONS = 6,
    ENOUGH_PAIRS = 5,
    ENOUGH_RESULTS = 12
};

static const Schema as_influence =
    RECORD(Influence,
    FIELD(Influence, name, &as_text),
    FIELD(Influence, share, &as_measure),
    FIELD(Influence, factor, &as_measure),
    FIELD(Influence, droppable, &as_flag),
    FIELD(Influence, edge, &as_text, NULLABLE));

static const Schema as_interaction = RECORD(Interaction,
    FIELD(Interaction, names, &as_strings),
    FIELD(Interaction, share, &as_measure));

static const Schema as_portrait =
    RECORD(VariantProfile,
    FIELD(VariantProfile, finding, &as_finding, FLAT),
    FIELD(VariantProfile, limited_by, &as_text, OPTIONAL),
    FIELD(VariantProfile, bytes_per_s, &as_measure, OPTIONAL),
    FIELD(VariantProfile, flops_per_s, &as_measure, OPTIONAL),
    FIELD(VariantProfile, roof_share, &as_measure, OPTIONAL),
    FIELD(VariantProfile, counters, POINTER_TO(&as_counters), OPTIONAL));

const Schema as_explanation = RECORD(Explanation,
    FIELD(Explanation, passed, &as_integer),
    FIELD(Explanation, parameters, LIST_OF(&as_influence)),
    FIELD(Explanation, interactions, LIST_OF(&as_interaction)),
    FIELD(Explanation, unexplained, &as_measure),
    FIELD(Explanation, specialized, POINTER_TO(&as_ranked), OPTIONAL),
    FIELD(Explanation, left_out, &as_pairs, OPTIONAL),
    FIELD(Explanation, winner, POINTER_TO(&as_portrait), NULLABLE),
    FIELD(Explanation, baseline, POINTER_TO(&as_portrait), NULLABLE),
    FIELD(Explanation, intensity, &as_measure, OPTIONAL),
    FIELD(Explanation, bound, &as_text, OPTIONAL),
    FIELD(Explanation, front, LIST_OF(&as_finding), OPTIONAL),
    FIELD(Explanation, advice, &as_strings));

bool observations_gather(Observations *evidence, const Job *job, Store *store, const Run *run,
                         Arena *arena, Error *error) {
    Findings all = {0};
    *evidence = (Observations){
        &job->parameters, {0}, run, job->baseline, .wants_front = job->objectives.count > 1};
    if (!store_findings(store, run, &all, arena, error))
        return false;
    EACH(finding, all)
        if (config_from_settings(&job->parameters, finding->config, &(Config){0}))
            *LIST_ADD(arena, &evidence->findings) = *finding;
    return run->records.count || job_work(job, run->size, &evidence->work, error);
}

/* Registers go to a warp in units of 256, from one of four equal files. */
static const char *occupancy_limit(const Result *result, const Gpu *gpu) {
    int arch = arch_number(gpu->arch);
    bool is_small = arch == 75 || (arch > 80 && arch < 90) || arch >= 120;
    double warps = ceil(result->threads / 32);
    double most_warps = arch == 75 ? 32 : is_small ? 48 : 64;
    const struct {
        const char *name;
        double blocks;
    } limits[] = {
        {fmod(most_warps, warps) ? "the block's size" : "nothing", floor(most_warps / warps)},
        {"blocks on an SM", arch == 89 || arch >= 120 ? 24
                            : is_small                ? 16
                                                      : 32},
        {"registers",
         floor(4 * floor(REGISTERS_PER_SM / 1024.0 / ceil(result->registers / 8)) / warps)},
        {"shared memory", floor((double)(gpu->max_shared_per_block + RESERVED_SHARED) /
                                (result->shared_bytes + RESERVED_SHARED))},
        {"the grid's size", ceil(result->blocks / (double)gpu->sm_count)},
    };
    size_t least = 0;
    for (size_t i = 1; i < COUNT_OF(limits); i++)
        least = limits[i].blocks < limits[least].blocks ? i : least;
    return limits[least].name;
}

static double roof_s(double amount, double peak_per_s) {
    return peak_per_s > 0 ? amount / peak_per_s : 0;
}

/* The finals' time is the better one. */
static VariantProfile *portray(const Observations *evidence, Settings config, const Ranked *ranked,
                               Arena *arena) {
    const Run *run = evidence->run;
    VariantProfile portrait = {{config}};
    Result *result = &portrait.finding.result;
    EACH(finding, evidence->findings)
        *result = settings_equal(finding->config, config) ? finding->result : *result;
    result->time_ms = ranked ? ranked->time_ms : result->time_ms;
    if (result->status != STATUS_OK || result->time_ms == 0)
        return NULL;
    double seconds = result->time_ms / 1e3;
    portrait.bytes_per_s = evidence->work.bytes / seconds;
    portrait.flops_per_s = evidence->work.flops / seconds;
    if (run) {
        portrait.limited_by =
            result->registers > 0 ? occupancy_limit(result, &run->device.facts) : NULL;
        portrait.roof_share = fmax(roof_s(portrait.bytes_per_s, run->device.peak_bytes_per_s),
                                   roof_s(portrait.flops_per_s, run->device.peak_flops));
        EACH(counters, run->counters)
            portrait.counters =
                settings_equal(counters->config, config) ? counters : portrait.counters;
    }
    return arena_copy(arena, &portrait, sizeof portrait);
}

/* No driver gives the peak of the tensor cores, so a kernel that needs them has no roof here. */
static void place_on_roofline(Explanation *self, const Observations *evidence,
                              VariantProfile *winner, VariantProfile *baseline) {
    Work work = evidence->work;
    double moving = roof_s(work.bytes, evidence->run->device.peak_bytes_per_s);
    double computing = roof_s(work.flops, evidence->run->device.peak_flops);
    bool is_beyond = computing > winner->finding.result.time_ms / 1e3;
    self->intensity = work.bytes > 0 ? work.flops / work.bytes : 0;
    self->bound = is_beyond            ? "tensor cores"
                  : computing > moving ? "compute"
                  : moving > 0         ? "memory"
                                       : NULL;
    if (is_beyond)
        winner->roof_share = 0;
    if (is_beyond && baseline)
        baseline->roof_share = 0;
}

static void add_portraits(Explanation *self, const Observations *evidence, Arena *arena) {
    const LockEntry *entry = evidence->run ? evidence->run->entry : NULL;
    const Finding *quickest = NULL;
    EACH(finding, evidence->findings)
        if (finding->result.status == STATUS_OK && ++self->passed &&
            (!quickest || finding->result.time_ms < quickest->result.time_ms))
            quickest = finding;
    if (!quickest)
        return;
    const Ranked *plain = entry ? ranked_plain(&entry->winner) : NULL;
    VariantProfile *winner =
        portray(evidence, plain ? plain->config : quickest->config, plain, arena);
    VariantProfile *baseline =
        entry && entry->baseline
            ? portray(evidence, entry->baseline->config, entry->baseline, arena)
        : evidence->baseline
            ? portray(evidence, config_settings(arena, evidence->parameters, evidence->baseline),
                      NULL, arena)
            : NULL;
    if (winner && evidence->run)
        place_on_roofline(self, evidence, winner, baseline);
    self->winner = winner;
    self->baseline = baseline;
}

/* Nothing lies below 1, or above a block of the most threads. An edge counts only if the best at
 * any other value was slower, and the variant that ships is there too. */
static const char *edge_of(const Parameter *parameter, const Observations *evidence,
                           const Finding *winner) {
    Value best = settings_get(winner->config, parameter->name);
    double number = value_number(best);
    double quickest[2] = {INFINITY, INFINITY}; /* at other values, and at this one */
    size_t below = 0;
    size_t above = 0;
    EACH(value, parameter->values) {
        below += value_is_number(*value) && value_number(*value) < number;
        above += value_is_number(*value) && value_number(*value) > number;
    }
    EACH(finding, evidence->findings) {
        double *least =
            &quickest[value_equal(settings_get(finding->config, parameter->name), best)];
        *least =
            finding->result.status == STATUS_OK ? fmin(*least, finding->result.time_ms) : *least;
    }
    bool fills_block = evidence->run && number == winner->result.threads &&
                       number == (double)evidence->run->device.facts.max_threads_per_block;
    const LockEntry *entry = evidence->run ? evidence->run->entry : NULL;
    if (entry && !value_equal(settings_get(entry->winner.config, parameter->name), best))
        return NULL;
    if (!value_is_number(best) || below + above < 2 || quickest[0] < STILL_GAINING * quickest[1])
        return NULL;
    return !above && !fills_block ? "high" : !below && number > 1 ? "low" : NULL;
}

/* The standard deviation of log time among results that differ in nothing else; NAN if those are
 * too few. */
static double spread_among_twins(const Observations *evidence, size_t parameter) {
    SCOPED(digest_map_free) DigestMap twins = {0};
    double squares = 0;
    double pairs = 0;
    EACH(finding, evidence->findings) {
        Config config;
        if (finding->result.status != STATUS_OK ||
            !config_from_settings(evidence->parameters, finding->config, &config))
            continue;
        config.index[parameter] = 0;
        const Finding *twin = digest_map_get(&twins, config_digest(&config));
        squares += twin ? pow(log(finding->result.time_ms / twin->result.time_ms), 2) : 0;
        pairs += twin != NULL;
        digest_map_set(&twins, config_digest(&config), finding);
    }
    return pairs < ENOUGH_PAIRS ? NAN : sqrt(squares / pairs / 2);
}

/* What the fit misses might be this parameter's doing, unless it is small or twins rule that out.
 */
static bool is_droppable(const Observations *evidence, Effects effects, const Effect *own) {
    double variance = 0;
    EACH(effect, effects.all)
        if (effect->first == own->first || (effect->is_pair && effect->second == own->first))
            variance += effect->spread * effect->spread;
    return sqrt(variance) < NEGLIGIBLE && evidence->findings.count >= ENOUGH_RESULTS &&
           fmin(spread_among_twins(evidence, own->first), effects.noise) < 2 * NEGLIGIBLE;
}

static void add_influence(Explanation *self, const Observations *evidence, Effects effects,
                          const Effect *effect, Arena *arena) {
    const Parameter *parameter = &evidence->parameters->items[effect->first];
    Value best = settings_get(self->winner->finding.config, parameter->name);
    const char *text = encode_line(arena, TYPED(as_value, &best));
    Influence influence = {parameter->name, effect->share, exp(effect->range),
                           is_droppable(evidence, effects, effect)};
    influence.edge =
        influence.droppable ? NULL : edge_of(parameter, evidence, &self->winner->finding);
    *LIST_ADD(arena, &self->parameters) = influence;
    if (influence.droppable)
        strings_add(&self->advice, arena,
                    arena_format(
                        arena,
                        "%s makes no difference: fix it at %s, and the space is %zu times smaller.",
                        parameter->name, text, parameter->values.count));
    if (influence.edge)
        strings_add(&self->advice, arena,
                    arena_format(arena, "%s is best at %s, the %s end of its range: widen it.",
                                 parameter->name, text, influence.edge));
}

static void advise_on_resources(Explanation *self, Arena *arena) {
    const VariantProfile *winner = self->winner;
    if (winner->finding.result.local_bytes > 0)
        strings_add(&self->advice, arena,
                    arena_format(arena,
                                 "The winner keeps %.0f bytes of each thread in local memory: look "
                                 "for a spill, or an array with a variable index.",
                                 winner->finding.result.local_bytes));
    if (winner->roof_share > 0.85)
        strings_add(
            &self->advice, arena,
            arena_format(
                arena, "The winner reaches %.0f%% of the %s roof: to gain much more, do less work.",
                100 * winner->roof_share, self->bound));
}

/* The rest of an explanation is about the plain winner, which the search's results lead to. */
static void add_specialization(Explanation *self, const LockEntry *entry, Arena *arena) {
    const Ranked *winner = &entry->winner;
    self->left_out = entry->left_out;
    self->specialized = winner->general ? winner : NULL;
    if (winner->general)
        strings_add(&self->advice, arena,
                    arena_format(arena, "The figures above are the plain winner's. With %s, %s.",
                                 winner->specialization, ranked_gain_text(winner, arena)));
    EACH(kind, entry->left_out)
        strings_add(&self->advice, arena,
                    arena_format(arena, "`%s` is left out: %s.", kind->name, kind->text));
}

Explanation explanation_of(const Observations *evidence, Arena *arena) {
    Explanation self = {0};
    add_portraits(&self, evidence, arena);
    if (!self.winner)
        return self;
    Effects effects = effects_fit(evidence->parameters, evidence->findings, arena);
    const Parameter *parameters = evidence->parameters->items;
    EACH(effect, effects.all)
        if (!effect->is_pair) {
            add_influence(&self, evidence, effects, effect, arena);
        } else if (effect->share >= NOTABLE_SHARE && effect->spread >= NEGLIGIBLE &&
                   self.interactions.count < SHOWN_INTERACTIONS) {
            Interaction *interaction = LIST_ADD(arena, &self.interactions);
            interaction->share = effect->share;
            strings_extend(&interaction->names, arena,
                           STRINGS(parameters[LESSER(effect->first, effect->second)].name,
                                   parameters[GREATER(effect->first, effect->second)].name));
        }
    self.unexplained = effects.unexplained;
    self.front = evidence->wants_front ? findings_front(evidence->findings, arena) : self.front;
    advise_on_resources(&self, arena);
    if (evidence->run && evidence->run->entry)
        add_specialization(&self, evidence->run->entry, arena);
    return self;
}
