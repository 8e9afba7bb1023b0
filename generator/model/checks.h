/* The checks of the gate. Each is a row here, and a file in tune/checks that defines `check_NAME`.
 */
#pragma once

/* The quickest come first, so that few wrong variants reach the slow ones. */
#define CHECKS(X) X(data) X(streams) X(scalars) X(reads) X(in_place) X(layouts) X(sizes) X(races)

/* Raise this when the checks become stricter, so that earlier verdicts are reached afresh. */
enum { CHECKS_REVISION = 3 };

#define CHECK_NAME(name) #name,
#define CHECK_NAMES                                                                                \
    ((Strings){(const char *[]){CHECKS(CHECK_NAME)},                                               \
               COUNT_OF(((const char *[]){CHECKS(CHECK_NAME)}))})
