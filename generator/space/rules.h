/* The constraints of a space: what each reads, and what it has answered before. */
#pragma once

#include "model/config.h"

/* Sets `holds`, and sets a bit of `read` for each parameter that it looked at, even on failure. */
typedef bool Constraint(void *context, size_t number, const Config *config, bool *holds,
                        uint64_t *read, Error *error);

typedef struct {
    Constraint *evaluate;
    void *context;
    Strings places; /* where each is written */
} Constraints;

/* An error counts only for a configuration that no other constraint rejects, so that one
 * constraint may guard another, as `c.A > 0` guards `c.B % c.A == 0`. */
typedef enum { VERDICT_UNKNOWN, VERDICT_HOLDS, VERDICT_ERRS, VERDICT_FAILS } Verdict;

typedef struct {
    uint64_t support;  /* the parameters that it has been seen to read */
    uint8_t *verdicts; /* by the values of those; NULL if there would be too many */
} Rule;

typedef struct {
    const Parameters *parameters;
    Constraints constraints;
    Rule *items;
    size_t count;
    size_t active; /* only so many are applied */
    bool settled;  /* supports no longer change */
    bool grown;    /* a support has changed, so whatever was derived from it is void */
    double work;   /* in steps of an enumeration */
    Error error;   /* once set, nothing holds */
} Rules;

void rules_open(Rules *rules, const Parameters *parameters, Constraints constraints);
void rules_close(Rules *rules);
/* The worst verdict of the rules whose last parameter is this one. */
Verdict rules_at(Rules *rules, size_t parameter, const Config *config);
/* Applies every rule that reads any of these parameters. An error that counts sets `error`. */
bool rules_hold(Rules *rules, uint64_t parameters, const Config *config);

/* A job with no parameters has one configuration, as if it had one parameter with one value. */
static inline size_t rules_values(const Rules *rules, size_t parameter) {
    return rules->parameters->count ? rules->parameters->items[parameter].values.count : 1;
}
