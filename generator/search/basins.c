#include "search/basins.h"

enum {
    RADIUS = 2,       /* in parameters that differ */
    ENOUGH_TRIED = 5, /* neighbours, for a basin to be spent */
};

static int distance(const Config *left, const Config *right) {
    int differences = 0;
    for (size_t i = 0; i < COUNT_OF(left->index); i++)
        differences += left->index[i] != right->index[i];
    return differences;
}

static bool is_in_spent(const Basin *basin, const Config *config) {
    for (size_t i = 0; i < basin->spent_count; i++)
        if (distance(config, &basin->spent[i]->config) <= RADIUS)
            return true;
    return false;
}

static void move_to_best_left(Basin *basin, const Surrogate *surrogate) {
    basin->centre = NULL;
    for (size_t i = 0; i < surrogate->trial_count; i++) {
        const Trial *trial = surrogate->trials[i];
        if (trial->finished && (!basin->centre || surrogate->values[i] < basin->value) &&
            !is_in_spent(basin, &trial->config)) {
            basin->centre = trial;
            basin->value = surrogate->values[i];
        }
    }
}

static bool is_spent(const Trial *centre, const Surrogate *surrogate) {
    int tried = 0;
    for (size_t i = 0; i < surrogate->trial_count; i++)
        tried += distance(&surrogate->trials[i]->config, &centre->config) == 1;
    return tried >= ENOUGH_TRIED;
}

Basin basin_find_unspent(const Surrogate *surrogate) {
    Basin basin = {0};
    for (; basin.spent_count < MOST_SPENT_BASINS; basin.spent[basin.spent_count++] = basin.centre) {
        move_to_best_left(&basin, surrogate);
        if (!basin.centre || !is_spent(basin.centre, surrogate))
            return basin;
    }
    return (Basin){0};
}

bool basin_offers(const Basin *basin, const Config *config) {
    return !basin->centre ||
           (distance(config, &basin->centre->config) == 1 && !is_in_spent(basin, config));
}
