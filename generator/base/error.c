#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void error_warn(const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    fprintf(stderr, "%sgridsmith: warning: ", isatty(STDERR_FILENO) ? "\r\033[K" : "");
    vfprintf(stderr, pattern, values);
    fputc('\n', stderr);
    va_end(values);
}

void error_set(Error *error, int kind, const char *pattern, ...) {
    va_list values;
    va_start(values, pattern);
    vsnprintf(error->message, sizeof error->message, pattern, values);
    va_end(values);
    error->kind = kind;
}

void error_prefix(Error *error, const char *pattern, ...) {
    Error cause = *error;
    va_list values;
    va_start(values, pattern);
    vsnprintf(error->message, sizeof error->message, pattern, values);
    va_end(values);
    size_t used = strlen(error->message);
    int room = (int)(sizeof error->message - used - 1);
    snprintf(error->message + used, sizeof error->message - used, "%.*s", room, cause.message);
}
