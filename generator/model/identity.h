/* Every identity: what must be the same for something that was saved to be used again.
 *
 * Each is the digest of whole types, through their field tables, so a new field is covered without
 * a change here. Stores and lock files hold these digests, so the tables' names are a format.
 * `files` are digests by path. */
#pragma once

#include "model/entry.h"

/* Of a binary in the cache. */
Digest identity_of_binary(const Unit *unit, Pairs files, const char *compiler);

/* All that the results at one size share. */
typedef struct {
    const Job *job;
    const Hardware *hardware;
    Size size;
    const Plan *anchor;
    const Reference *reference;
    Pairs files; /* of the reference */
    const char *compiler;
} Conditions;

Digest identity_of_conditions(const Conditions *conditions);
/* Of a result in the store. */
Digest identity_of_result(Digest conditions, Settings config, const Plan *plan, Pairs files);
/* Of the arguments that no configuration may change. */
Digest identity_of_data(const Plan *plan);
/* Equal for variants that do exactly the same on the device. */
Digest identity_of_behaviour(const Runnable *runnable);

Digest identity_of_domain(const Job *job);

/* These three are what a lock entry holds. What the script says about checking is in the first
 * alone, because a change to it calls for the gate again, and not for another search. */
Digest identity_of_checks(const Job *job, const Plan *record);
Digest identity_of_record(const Plan *record);
Inputs identity_of_inputs(const Job *job, const Plan *record, const Reference *reference,
                          Sizes check_sizes);
/* The `reference` of an entry in lock file 1, which leaves out the arguments of a step. */
Digest identity_of_older_reference(const Reference *reference);
