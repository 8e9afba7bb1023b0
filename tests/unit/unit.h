/* What every unit test includes. */
#pragma once

#include "base/file.h"
#include "base/random.h"

#include <math.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#undef fail /* cmocka has its own */
#include <cmocka.h>

#pragma GCC diagnostic error "-Wunused-function" /* a test that RUN_ALL leaves out */

#define TEST(name) static void name(__attribute__((unused)) void **state)
#define RUN(name) cmocka_unit_test(name)
#define RUN_ALL(...)                                                                               \
    int main(void) {                                                                               \
        const struct CMUnitTest tests[] = {__VA_ARGS__};                                           \
        return cmocka_run_group_tests(tests, NULL, NULL);                                          \
    }

#define assert_contains(text, part) assert_non_null(strstr(text, part))

static inline void remove_folder(const char **folder) {
    folder_remove(*folder);
}

#define SCOPED_FOLDER(name, arena)                                                                 \
    SCOPED(remove_folder) const char *name = folder_temporary(arena, P_tmpdir, &(Error){0})

/* A time with normal noise of this relative size, and now and then a long delay. */
static inline double noisy(Random *random, double ms, double noise) {
    double normal = sqrt(-2 * log(1 - random_real(random))) * cos(2 * M_PI * random_real(random));
    return ms * (1 + noise * normal) * (random_below(random, 50) == 0 ? 1.5 : 1);
}
