#include "search/forest.h"

enum { DEEPEST = 48, MOST_DRAWS = 12 };

typedef struct Branch {
    const struct Branch *sides[2]; /* NULL in a leaf */
    float value;                   /* a leaf's prediction, or what a feature is compared with */
    uint8_t feature;
    bool asks_equality;
} Branch;

static bool says_yes(const Branch *branch, const float *features) {
    return branch->asks_equality ? features[branch->feature] == branch->value
                                 : features[branch->feature] <= branch->value;
}

/* The more of the variance it explains, the larger. Negative if it leaves a side empty. */
static double merit_of(const Branch *question, Examples examples) {
    double sums[2] = {0};
    double counts[2] = {0};
    EACH(example, examples) {
        sums[says_yes(question, example->features)] += example->target;
        counts[says_yes(question, example->features)]++;
    }
    return counts[0] && counts[1] ? sums[0] * sums[0] / counts[0] + sums[1] * sums[1] / counts[1]
                                  : -1;
}

/* A question that parts two examples, drawn at random, by a feature in which they differ. */
static Branch draw_question(Examples examples, size_t features, Random *random) {
    size_t first = random_below(random, examples.count);
    size_t second = (first + 1 + random_below(random, examples.count - 1)) % examples.count;
    const float *left = examples.items[first].features;
    const float *right = examples.items[second].features;
    size_t feature = 0;
    for (size_t i = 0, differing = 0; i < features; i++)
        if (left[i] != right[i] && random_below(random, ++differing) == 0)
            feature = i;
    bool asks_equality = random_below(random, 4) == 0;
    return (Branch){.value = asks_equality ? left[feature] : (left[feature] + right[feature]) / 2,
                    (uint8_t)feature,
                    asks_equality};
}

static const Branch *grow(Examples examples, size_t features, int depth, Random *random,
                          Arena *arena) {
    Branch *branch = arena_new(arena, 1, sizeof *branch);
    double most = -1;
    for (size_t draw = 0;
         examples.count > 1 && depth < DEEPEST && draw < LESSER(features, MOST_DRAWS); draw++) {
        Branch question = draw_question(examples, features, random);
        double merit = merit_of(&question, examples);
        *branch = merit > most ? question : *branch;
        most = GREATER(most, merit);
    }
    size_t noes = 0;
    EACH(example, examples)
        if (most < 0) {
            branch->value += example->target / (float)examples.count;
        } else if (!says_yes(branch, example->features)) {
            Example moved = *example;
            *example = examples.items[noes];
            examples.items[noes++] = moved;
        }
    Examples sides[] = {{examples.items, noes}, {examples.items + noes, examples.count - noes}};
    for (size_t side = 0; most >= 0 && side < 2; side++)
        branch->sides[side] = grow(sides[side], features, depth + 1, random, arena);
    return branch;
}

Forest forest_fit(Examples examples, size_t features, Random *random, Arena *arena) {
    Forest forest;
    for (size_t i = 0; i < FOREST_TREES; i++)
        forest.roots[i] = grow(examples, features, 0, random, arena);
    return forest;
}

float forest_predict(const Forest *forest, const float *features) {
    float sum = 0;
    for (size_t i = 0; i < FOREST_TREES; i++) {
        const Branch *branch = forest->roots[i];
        while (branch->sides[0])
            branch = branch->sides[says_yes(branch, features)];
        sum += branch->value;
    }
    return sum / FOREST_TREES;
}
