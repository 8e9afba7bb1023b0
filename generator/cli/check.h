/* What `check` found. */
#pragma once

#include "cli/invocation.h"

typedef struct {
    const char *job;
    bool passed;
    const char *reason;
    bool has_counts;
    size_t compiled;
    size_t failed;
} Checked;

/* Sets the counts. */
bool check_compile(Invocation *invocation, Checked *verdict, Error *error);
