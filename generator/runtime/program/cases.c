/* The executable of a job with axes from gs.one_of holds a whole program for each of their values.
 */
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

enum { GS_MAX_AXES = 8, GS_EXIT_USAGE = 2 };

/* A list of either ends with one that is all 0. */
typedef struct {
    const char *name;
    const char *values;
} gs_axis;

typedef struct {
    int (*main)(int count, char **words);
    const char *const *values; /* for each axis */
} gs_case;

/* Takes each "--NAME VALUE" and "--NAME=VALUE" out of the words, and gives the last value or NULL.
 */
static const char *gs_take_option(const char *name, int *count, char **words) {
    size_t length = strlen(name);
    const char *value = NULL;
    int kept = 1;
    for (int i = 1; i < *count; i++) {
        const char *word = words[i];
        bool is_it = strncmp(word, "--", 2) == 0 && strncmp(word + 2, name, length) == 0;
        if (is_it && word[2 + length] == '=')
            value = word + 3 + length;
        else if (is_it && !word[2 + length])
            value = i + 1 < *count ? words[++i] : "";
        else
            words[kept++] = words[i];
    }
    *count = kept;
    return value;
}

static void gs_print_axes(const gs_axis *axes, FILE *file) {
    for (const gs_axis *axis = axes; axis->name; axis++)
        fprintf(file, "--%s takes one of: %s. The first is the default.\n", axis->name,
                axis->values);
}

static inline int gs_run_case(const char *name, const gs_axis *axes, const gs_case *cases,
                              int count, char **words) {
    const char *wanted[GS_MAX_AXES] = {0};
    for (int i = 0; axes[i].name && i < GS_MAX_AXES; i++)
        wanted[i] = gs_take_option(axes[i].name, &count, words);
    for (int i = 1; i < count; i++)
        if (strcmp(words[i], "--help") == 0)
            gs_print_axes(axes, stdout);
    for (const gs_case *each = cases; each->main; each++) {
        bool fits = true;
        for (int i = 0; axes[i].name && i < GS_MAX_AXES; i++)
            fits &= !wanted[i] || strcmp(wanted[i], each->values[i]) == 0;
        if (fits)
            return each->main(count, words);
    }
    fprintf(stderr, "%s: it was not built for that value\n", name);
    gs_print_axes(axes, stderr);
    return GS_EXIT_USAGE;
}
