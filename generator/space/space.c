#include "space/space.h"

#include "space/group.h"

#include <math.h>
#include <stdlib.h>

#define WORK_PER_EFFORT 2e7
enum { SAMPLE_ATTEMPTS = 64 };

struct Space {
    Rules rules;
    Group groups[MAX_PARAMETERS];
    size_t group_count;
    double whole_count;
    bool exact;
    bool listed;
    size_t shard;
    size_t shards;
};

static void drop_groups(Space *space) {
    while (space->group_count)
        free(space->groups[--space->group_count].rows);
}

static uint64_t all_of(const Parameters *parameters) {
    return ~0ULL >> (MAX_PARAMETERS - GREATER(parameters->count, 1));
}

static uint64_t tied_to(const Rules *rules, uint64_t mask) {
    for (uint64_t before = 0; before != mask;) {
        before = mask;
        for (size_t number = 0; number < rules->active; number++)
            if (rules->items[number].support & mask)
                mask |= rules->items[number].support;
    }
    return mask;
}

static void add_up(Space *space) {
    space->whole_count = 1;
    space->exact = space->listed = true;
    for (size_t i = 0; i < space->group_count; i++) {
        space->whole_count *= space->groups[i].count;
        space->exact &= space->groups[i].exact;
        space->listed &= space->groups[i].listed;
    }
    space->exact &= space->whole_count <= 0x1p53;
    space->listed &= space->exact;
}

/* `and` and `or` hide reads, so a constraint may turn out to join groups. Then start over. */
static void explore(Space *space, double work) {
    Rules *rules = &space->rules;
    do {
        drop_groups(space);
        rules->grown = false;
        double limit = rules->work + work;
        for (uint64_t rest = all_of(rules->parameters); rest && !rules->grown;) {
            Group *group = &space->groups[space->group_count++];
            *group = group_of(tied_to(rules, rest & -rest));
            group_explore(group, rules, fmax(limit - rules->work, work / 16));
            rest &= ~group->mask;
        }
    } while (rules->grown && !rules->error.kind);
    add_up(space);
}

static bool blame(Space *space, double work, Error *error) {
    Rules *rules = &space->rules;
    size_t enough = rules->count; /* so many constraints leave nothing */
    for (size_t too_few = 0; too_few + 1 < enough;) {
        rules->active = (too_few + enough) / 2;
        explore(space, work);
        if (space->whole_count == 0 && !rules->error.kind)
            enough = rules->active;
        else
            too_few = rules->active;
    }
    return fail(error, ERROR_CHECK,
                "%s: no valid configuration was found: constraint %zu of `where` rejects all%s; "
                "loosen it, or add values",
                rules->constraints.places.items[enough - 1], enough,
                enough > 1 ? " that the earlier ones leave" : "");
}

Space *space_new(const Parameters *parameters, Constraints constraints, Effort effort,
                 Error *error) {
    Space *space = memory_new(1, sizeof *space);
    space->shards = 1;
    rules_open(&space->rules, parameters, constraints);
    explore(space, WORK_PER_EFFORT * effort);
    if (space_check(space, error) &&
        (space->whole_count > 0 || blame(space, WORK_PER_EFFORT, error))) {
        space->rules.settled = true;
        return space;
    }
    space_free(space);
    return NULL;
}

static int by_indices(const void *left, const void *right) {
    int order = 0;
    for (size_t i = 0; i < MAX_PARAMETERS && order == 0; i++)
        order =
            (*(const Config *const *)left)->index[i] - (*(const Config *const *)right)->index[i];
    return order;
}

Space *space_from_rows(const Parameters *parameters, const Config *rows, size_t count) {
    Space *space = memory_new(1, sizeof *space);
    const Config **sorted = memory_new(count, sizeof(const Config *));
    for (size_t i = 0; i < count; i++)
        sorted[i] = &rows[i];
    qsort(sorted, count, sizeof(const Config *), by_indices);
    space->rules.parameters = parameters;
    space->shards = space->group_count = 1;
    space->groups[0] = group_of(all_of(parameters));
    for (size_t i = 0; i < count; i++)
        group_add_row(&space->groups[0], sorted[i]);
    free(sorted);
    add_up(space);
    return space;
}

void space_free(Space *space) {
    if (!space)
        return;
    drop_groups(space);
    rules_close(&space->rules);
    free(space);
}

void space_shard(Space *space, size_t index, size_t count) {
    space->shard = index;
    space->shards = count;
}

bool space_check(const Space *space, Error *error) {
    if (space->rules.error.kind)
        *error = space->rules.error;
    return !space->rules.error.kind;
}

const Parameters *space_parameters(const Space *space) {
    return space->rules.parameters;
}

double space_count(const Space *space) {
    return ceil((space->whole_count - (double)space->shard) / (double)space->shards) + 0.0;
}

bool space_is_exact(const Space *space) {
    return space->exact && (space->listed || space->shards == 1);
}

bool space_is_listed(const Space *space) {
    return space->listed;
}

Config space_at(const Space *space, uint64_t rank) {
    Config config = {0};
    rank = rank * space->shards + space->shard;
    for (size_t i = space->group_count; i--;) {
        group_row(&space->groups[i], rank % space->groups[i].row_count, &config);
        rank /= space->groups[i].row_count;
    }
    return config;
}

bool space_sample(Space *space, Random *random, Config *config) {
    if (space->listed && space_count(space) > 0) {
        *config = space_at(space, random_below(random, (uint64_t)space_count(space)));
        return true;
    }
    for (size_t attempt = 0; !space->listed && attempt < SAMPLE_ATTEMPTS * space->shards;
         attempt++) {
        *config = (Config){0};
        for (size_t i = 0; i < space->group_count; i++)
            group_sample(&space->groups[i], &space->rules, random, config);
        if (space_contains(space, config))
            return true;
    }
    return false;
}

bool space_contains(Space *space, const Config *config) {
    if (!space->listed)
        return digest_number(config, sizeof *config) % space->shards == space->shard &&
               rules_hold(&space->rules, ~0ULL, config);
    uint64_t rank = 0;
    for (size_t i = 0; i < space->group_count; i++) {
        size_t row = group_find(&space->groups[i], config);
        if (row == SIZE_MAX)
            return false;
        rank = rank * space->groups[i].row_count + row;
    }
    return rank % space->shards == space->shard;
}

Configs space_neighbours(Space *space, const Config *config, size_t most) {
    const Parameters *parameters = space->rules.parameters;
    Configs found = {0};
    for (size_t i = 0; i < parameters->count; i++) {
        size_t values = parameters->items[i].values.count;
        Config next = *config;
        for (next.index[i] = 0; next.index[i] < values; next.index[i]++) {
            int step = abs(next.index[i] - config->index[i]);
            if (step && (values <= most || !(step & (step - 1))) && space_contains(space, &next))
                configs_add(&found, &next);
        }
    }
    return found;
}
