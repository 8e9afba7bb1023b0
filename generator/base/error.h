/* The one way to report a failure: return false, and fill in the caller's Error. */
#pragma once

#include <stdbool.h>

/* The values are the program's exit statuses. */
typedef enum {
    ERROR_NONE = 0,
    ERROR_CHECK = 1,    /* no valid variant, or a failed check */
    ERROR_INPUT = 2,    /* bad usage, script or file */
    ERROR_MISSING = 3,  /* no GPU, toolkit or tool */
    ERROR_SIGNAL = 128, /* plus the signal's number */
} ErrorKind;

typedef struct {
    int kind;
    char message[4096]; /* what, where, and what to do next */
} Error;

#define PRINTF_LIKE(string, first) __attribute__((format(printf, string, first)))

PRINTF_LIKE(3, 4) void error_set(Error *error, int kind, const char *pattern, ...);
PRINTF_LIKE(2, 3) void error_prefix(Error *error, const char *pattern, ...);

/* Tells the user of something that does not stop the work. */
PRINTF_LIKE(1, 2) void error_warn(const char *pattern, ...);

/* Both are false, for use in a return statement. `fail_within` says where a callee failed. */
#define fail(...) (error_set(__VA_ARGS__), false)
#define fail_within(...) (error_prefix(__VA_ARGS__), false)

/* False for a missing tool or a signal, after which nothing else is worth trying. */
static inline bool error_is_the_jobs(const Error *error) {
    return error->kind == ERROR_CHECK || error->kind == ERROR_INPUT;
}
