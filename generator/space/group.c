#include "space/group.h"

enum { MAX_ROW_BYTES = 32 << 20, ESTIMATE_DESCENTS = 20000, GUESSES = 2, STRIDES = 24 };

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

/* False if it was cut short. */
static bool enumerate(Group *group, Rules *rules, size_t depth, Config *config, bool erred,
                      double limit) {
    if (depth == group->width) {
        if (!erred || rules_hold(rules, group->mask, config))
            accept(group, config);
        return true;
    }
    size_t parameter = group->members[depth];
    for (size_t value = 0; value < rules_values(rules, parameter); value++) {
        config->index[parameter] = (uint16_t)value;
        Verdict verdict = rules_at(rules, parameter, config);
        if (rules->grown || rules->error.kind || rules->work > limit)
            return false;
        if (verdict != VERDICT_FAILS &&
            !enumerate(group, rules, depth + 1, config, erred || verdict == VERDICT_ERRS, limit))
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
        size_t open = 0;
        uint16_t chosen = 0;
        for (size_t value = 0; value < rules_values(rules, parameter); value++) {
            config.index[parameter] = (uint16_t)value;
            if (rules_at(rules, parameter, &config) != VERDICT_FAILS &&
                random_below(random, ++open) == 0)
                chosen = (uint16_t)value;
        }
        config.index[parameter] = chosen;
        leaves *= (double)open;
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
    for (double limit = rules->work + work;
         rules->work < limit && !rules->grown && !rules->error.kind &&
         (descents < ESTIMATE_DESCENTS || sum == 0);
         descents++)
        sum += descend(group, rules, &random);
    group->count = GREATER(group->count, sum > 0 ? sum / descents : 0);
}

void group_explore(Group *group, Rules *rules, double work) {
    Config config = {0};
    group->exact = enumerate(group, rules, 0, &config, false, rules->work + work);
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
    if (group->listed) {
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
