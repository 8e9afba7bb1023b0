/* Workers that launch variants under compute-sanitizer, one for each of its two tools.
 *
 * The sanitizer promises its whole report only when its program ends. So a pair of workers serves
 * one round of launches, and the next pair is started well before it is needed. */
#pragma once

#include "device/device.h"

#define SANITIZER_WORKER "--sanitizer-worker" /* the command line that starts one */

enum { SANITIZER_TOOLS = 2 };

typedef struct {
    Worker worker;
    int log;
    size_t read; /* of the log's bytes, those that have been looked at */
} SanitizerTool;

typedef struct {
    const Device *device;
    SanitizerTool tools[SANITIZER_TOOLS];
    bool is_greeted;
} Sanitizer;

/* compute-sanitizer, beside the toolkit or on the PATH; or what COMPUTE_SANITIZER names. */
Strings sanitizer_program(const char *toolkit, Arena *arena);
/* It does not wait, and does nothing if the workers are running. */
bool sanitizer_start(Sanitizer *sanitizer, const Device *device, const char *toolkit, Error *error);
/* Whether sanitizer_greet would return at once. */
bool sanitizer_is_up(Sanitizer *sanitizer);
/* Waits until they can launch. It fails if the sanitizer refuses the device. */
bool sanitizer_greet(Sanitizer *sanitizer, Error *error);
/* Launches a variant once, on a problem that the device has loaded. It fails if that did not run
 * to its end, and then only the functions below may follow. */
bool sanitizer_launch(Sanitizer *sanitizer, const Problem *problem, const Launch *launch,
                      Error *error);
/* Waits for the report to fall quiet. Gives its first race or wrong barrier since the last call,
 * or NULL. */
const char *sanitizer_finding(Sanitizer *sanitizer, Arena *arena);
/* Tells the workers to end, which takes them a while. */
void sanitizer_dismiss(Sanitizer *sanitizer);
/* Waits for them to end, and sets `finding` likewise. It fails if a report has no summary. */
bool sanitizer_finish(Sanitizer *sanitizer, const char **finding, Arena *arena, Error *error);
void sanitizer_stop(Sanitizer *sanitizer);

/* What such a worker runs. It gives the exit status. */
int sanitizer_serve(void);

/* What the two sides say. The worker answers the setup, and each launch, with a Result. */

typedef struct {
    const char *cache;
    const char *kind;
    const char *uuid;
    double timeout_s;
} SanitizerSetup;

typedef struct {
    Problem problem;
    const char *dataset; /* the path of its file */
    Launch launch;
} SanitizerLaunch;

extern const Schema as_sanitizer_setup, as_sanitizer_launch;
