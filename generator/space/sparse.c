/* A constraint is a black box, but one that leaves little is nearly always an equation in products
 * or sums. Its solutions tend to be small or round, and each leads to others by passing a factor or
 * a term from one parameter to another. */
#include "space/sparse.h"

#include "base/digest.h"

#include <math.h>
#include <stdlib.h>

enum { MOST_ROWS = 1 << 16, LARGEST_FACTOR = 1 << 10 };

typedef struct {
    Group *group;
    Rules *rules;
    DigestMap found;
    double limit;
} Sampler;

static bool may_go_on(const Sampler *self) {
    return self->rules->work < self->limit && !self->rules->grown && !self->rules->error.kind &&
           self->group->row_count < MOST_ROWS;
}

static void consider(Sampler *self, const Config *config) {
    self->rules->work += (double)self->group->width;
    if (!rules_hold(self->rules, self->group->mask, config) ||
        digest_map_get(&self->found, config_digest(config)))
        return;
    digest_map_set(&self->found, config_digest(config), self);
    group_add_row(self->group, config);
}

static int64_t integer_at(const Sampler *self, size_t parameter, size_t index) {
    Value value = self->rules->parameters->items[parameter].values.items[index];
    return value.kind == VALUE_INTEGER && llabs(value.integer) <= INT32_MAX ? value.integer : 0;
}

/* Most long lists of values are ranges, in which the place of a value can be worked out. */
static bool set_integer(Sampler *self, Config *config, size_t parameter, int64_t wanted) {
    size_t count = rules_values(self->rules, parameter);
    int64_t first = integer_at(self, parameter, 0);
    int64_t step = count > 1 ? integer_at(self, parameter, 1) - first : 0;
    bool is_range =
        step && integer_at(self, parameter, count - 1) == first + step * (int64_t)(count - 1);
    size_t index = is_range ? (size_t)((wanted - first) / step) : 0;
    while (!is_range && index < count && integer_at(self, parameter, index) != wanted)
        index++;
    self->rules->work += is_range ? 1 : (double)index / 16;
    config->index[parameter] = (uint16_t)index;
    return index < count && integer_at(self, parameter, index) == wanted;
}

static void consider_pair(Sampler *self, Config config, size_t first, int64_t left, size_t second,
                          int64_t right) {
    if (set_integer(self, &config, first, left) && set_integer(self, &config, second, right))
        consider(self, &config);
}

/* Keeps the product of the two, their ratio, their sum or their difference. */
static void trade(Sampler *self, const Config *config, size_t giver, size_t taker) {
    int64_t has = integer_at(self, giver, config->index[giver]);
    int64_t other = integer_at(self, taker, config->index[taker]);
    for (int64_t factor = 2, rest = has; factor <= LESSER(rest, LARGEST_FACTOR); factor++) {
        if (rest % factor == 0)
            consider_pair(self, *config, giver, has / factor, taker, other * factor);
        if (rest % factor == 0 && other % factor == 0)
            consider_pair(self, *config, giver, has / factor, taker, other / factor);
        while (rest % factor == 0)
            rest /= factor;
    }
    consider_pair(self, *config, giver, has * 2, taker, other * 2);
    for (int64_t side = -1; side <= 1; side += 2) {
        size_t beside = (size_t)(config->index[giver] + side);
        if (beside >= rules_values(self->rules, giver))
            continue;
        int64_t term = integer_at(self, giver, beside) - has;
        Config alone = *config;
        alone.index[giver] = (uint16_t)beside;
        consider(self, &alone);
        consider_pair(self, *config, giver, has + term, taker, other - term);
        consider_pair(self, *config, giver, has + term, taker, other + term);
    }
}

/* Early values are the likelier, and half the time only their leading bits are kept. */
static void guess(Sampler *self, Random *random) {
    Config config = {0};
    uint64_t bits = random_below(random, 2) ? 64 : 1 + random_below(random, 3);
    for (size_t i = 0; i < self->group->width; i++) {
        size_t parameter = self->group->members[i];
        double count = (double)rules_values(self->rules, parameter);
        size_t index = (size_t)fmin(pow(count + 1, random_real(random)), count) - 1;
        int64_t value = integer_at(self, parameter, index);
        int dropped = value > 0 ? 64 - __builtin_clzll((uint64_t)value) - (int)bits : 0;
        if (dropped <= 0 || !set_integer(self, &config, parameter, value >> dropped << dropped))
            config.index[parameter] = (uint16_t)index;
    }
    consider(self, &config);
}

void sparse_prospect(Group *group, Rules *rules, double work) {
    Sampler self = {group, rules, .limit = rules->work + work};
    Random random = {0};
    Config config = {0};
    for (size_t row = 0; row < group->row_count; row++) {
        group_row(group, row, &config);
        digest_map_set(&self.found, config_digest(&config), &self);
    }
    consider(&self, &group->walker);
    for (size_t followed = 0; may_go_on(&self);) {
        guess(&self, &random);
        if (followed == group->row_count)
            continue;
        group_row(group, followed++, &config);
        for (size_t pair = 0; pair < group->width * group->width && may_go_on(&self); pair++)
            if (pair / group->width != pair % group->width)
                trade(&self, &config, group->members[pair / group->width],
                      group->members[pair % group->width]);
    }
    digest_map_free(&self.found);
}
