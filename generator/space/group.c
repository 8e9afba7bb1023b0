#include "space/group.h"

#include "space/sparse.h"

#include <math.h>

#define HOPELESS_PROGRESS 1e-3 /* after an eighth of the work */
#define SHUFFLER 2654435761u   /* a prime, so its multiples meet every value once */
enum {
    MAX_ROW_BYTES = 32 << 20,
    ESTIMATE_LEAVES = 400,
    SPARSE_LEAVES = 20,
    ENOUGH_OPEN = 32, /* values, after which a descent takes the rest to be open in proportion */
    MOST_LOOKED_AT = 4096,
    GUESSES = 2,
    STRIDES = 24
};

Group group_of(uint64_t mask) {
    Group group = {.mask = mask, .exact = true, .listed = true};
    for (uint64_t rest = mask; rest; rest &= rest - 1)
        group.members[group.width++] = (uint8_t)__builtin_ctzll(rest);
    return group;
}

void group_add_row(Group *group, const Config *config) {
    group->count++;
    group->rows = memory_grow(group->rows, group->row_count, group->width * sizeof *group->rows);
    for (size_t i = 0; i < group->width; i++)
        group->rows[group->row_count * group->width + i] = config->index[group->members[i]];
    group->row_count++;
}

static void accept(Group *group, const Config *config) {
    group->listed &= group->row_count * group->width * sizeof *group->rows < MAX_ROW_BYTES;
    if (group->listed)
        group_add_row(group, config);
    else
        group->count++;
}

/* When an enumeration must stop. It may give up at `review`, if it has hardly got anywhere. */
typedef struct {
    double review;
    double limit;
} Allowance;

static bool is_spent(const Group *group, const Rules *rules, const Config *config,
                     Allowance *allowance) {
    if (rules->work < allowance->review)
        return rules->work > allowance->limit;
    double progress = 0;
    for (size_t depth = group->width; depth--;) {
        size_t parameter = group->members[depth];
        progress = (progress + config->index[parameter]) / (double)rules_values(rules, parameter);
    }
    allowance->review = INFINITY;
    return progress < HOPELESS_PROGRESS;
}

/* False if it was cut short. */
static bool enumerate(Group *group, Rules *rules, size_t depth, Config *config, bool erred,
                      Allowance *allowance) {
    if (depth == group->width) {
        if (!erred || rules_hold(rules, group->mask, config))
            accept(group, config);
        return true;
    }
    size_t parameter = group->members[depth];
    for (size_t value = 0; value < rules_values(rules, parameter); value++) {
        config->index[parameter] = (uint16_t)value;
        Verdict verdict = rules_at(rules, parameter, config);
        if (rules->grown || rules->error.kind || is_spent(group, rules, config, allowance))
            return false;
        if (verdict != VERDICT_FAILS && !enumerate(group, rules, depth + 1, config,
                                                   erred || verdict == VERDICT_ERRS, allowance))
            return false;
    }
    return true;
}

/* One random path down the tree of choices. The product of the choices that were open on the way
 * is an unbiased estimate of the number of leaves (Knuth's method); a dead end gives 0. */
static double descend(Group *group, Rules *rules, Random *random) {
    Config config = {0};
    double leaves = 1;
    for (size_t depth = 0; depth < group->width && leaves > 0; depth++) {
        size_t parameter = group->members[depth];
        size_t values = rules_values(rules, parameter);
        size_t start = random_below(random, values);
        size_t open = 0;
        size_t seen = 0;
        uint16_t chosen = 0;
        for (; seen < LESSER(values, MOST_LOOKED_AT) && open < ENOUGH_OPEN; seen++) {
            config.index[parameter] = (uint16_t)((start + seen * SHUFFLER) % values);
            if (rules_at(rules, parameter, &config) != VERDICT_FAILS &&
                random_below(random, ++open) == 0)
                chosen = config.index[parameter];
        }
        config.index[parameter] = chosen;
        leaves *= (double)(open * values) / (double)seen;
    }
    if (leaves == 0 || !rules_hold(rules, group->mask, &config))
        return 0;
    group->walker = config;
    return leaves;
}

static void estimate(Group *group, Rules *rules, double work) {
    Random random = {0};
    double sum = 0;
    double descents = 0;
    double limit = rules->work + work;
    int found = 0;
    while (found < ESTIMATE_LEAVES && rules->work < limit && !rules->grown && !rules->error.kind) {
        double leaves = descend(group, rules, &random);
        sum += leaves;
        found += leaves > 0;
        descents++;
    }
    group->sparse = found < SPARSE_LEAVES && found < descents / 2;
    if (group->sparse)
        sparse_prospect(group, rules, work);
    if (!group->sparse || found > 1) /* one lucky descent says little */
        group->count = GREATER(group->count, sum > 0 ? sum / descents : 0);
}

void group_explore(Group *group, Rules *rules, double work) {
    Config config = {0};
    Allowance allowance = {rules->work + work / 8, rules->work + work};
    group->exact = enumerate(group, rules, 0, &config, false, &allowance);
    group->listed &= group->exact;
    if (group->row_count)
        group_row(group, group->row_count - 1, &group->walker);
    if (!group->exact)
        estimate(group, rules, work / 2);
}

void group_row(const Group *group, size_t row, Config *config) {
    for (size_t i = 0; i < group->width; i++)
        config->index[group->members[i]] = group->rows[row * group->width + i];
}

static void wander(Group *group, Rules *rules, Random *random) {
    for (int stride = 0; stride < STRIDES; stride++) {
        Config next = group->walker;
        for (uint64_t changes = 1 + random_below(random, 3); changes; changes--) {
            size_t parameter = group->members[random_below(random, group->width)];
            next.index[parameter] = (uint16_t)random_below(random, rules_values(rules, parameter));
        }
        if (rules_hold(rules, group->mask, &next))
            group->walker = next;
    }
}

void group_sample(Group *group, Rules *rules, Random *random, Config *config) {
    if (group->listed || (group->sparse && group->row_count)) {
        group_row(group, random_below(random, group->row_count), config);
        return;
    }
    bool guessed = false;
    for (int guess = 0; guess < GUESSES && !guessed; guess++)
        guessed = descend(group, rules, random) > 0;
    if (!guessed)
        wander(group, rules, random);
    for (size_t i = 0; i < group->width; i++)
        config->index[group->members[i]] = group->walker.index[group->members[i]];
}

static int compare_row(const Group *group, size_t row, const Config *config) {
    int order = 0;
    for (size_t i = 0; i < group->width && order == 0; i++)
        order = group->rows[row * group->width + i] - config->index[group->members[i]];
    return order;
}

size_t group_find(const Group *group, const Config *config) {
    for (size_t low = 0, high = group->row_count; low < high;) {
        size_t middle = (low + high) / 2;
        int order = compare_row(group, middle, config);
        if (order == 0)
            return middle;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return SIZE_MAX;
}
