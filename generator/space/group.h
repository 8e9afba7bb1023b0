/* Parameters that constraints tie together. A space is the product of its groups. */
#pragma once

#include "base/random.h"
#include "space/rules.h"

typedef struct {
    uint64_t mask;
    uint8_t members[MAX_PARAMETERS];
    size_t width;
    uint16_t *rows; /* valid combinations; all of them, in order, only if `listed` */
    size_t row_count;
    double count;
    bool exact;
    bool listed;
    bool sparse;   /* guesses seldom find a valid combination, so samples come from `rows` */
    Config walker; /* a valid combination, from which sampling wanders when guesses fail */
} Group;

Group group_of(uint64_t mask);
void group_add_row(Group *group, const Config *config);
/* Lists or counts the group within so much work, and failing that estimates its size. */
void group_explore(Group *group, Rules *rules, double work);

/* These two write only the group's own parameters. */
void group_row(const Group *group, size_t row, Config *config);
void group_sample(Group *group, Rules *rules, Random *random, Config *config);
/* In a listed group: the row that matches, or SIZE_MAX. */
size_t group_find(const Group *group, const Config *config);
