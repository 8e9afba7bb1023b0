/* What a lock entry was tuned from, and whether that still stands. */
#pragma once

#include "compile/toolchain.h"
#include "model/identity.h"

/* Each adds the digests of sources, by path. A reference's `verify` is left out. */
bool plan_add_sources(const Plan *plan, Toolchain *toolchain, Sources which, Pairs *files,
                      Arena *arena, Error *error);
bool reference_add_sources(const Job *job, const Reference *reference, Toolchain *toolchain,
                           Sources which, Pairs *files, Arena *arena, Error *error);

/* Completes an entry that has its variants, with digests of all that they were tuned from. */
bool fingerprint_take(const Job *job, Toolchain *toolchain, const Config *winner, LockEntry *entry,
                      Arena *arena, Error *error);

/* Sets `change` to NULL if the entry is fresh, and else to a phrase that says what changed. */
bool fingerprint_check(const Job *job, Toolchain *toolchain, const LockEntry *entry,
                       const char **change, Arena *arena, Error *error);

/* Sets `lack` to NULL if a fresh entry has passed today's gate as the script now sets it, and else
 * to a phrase that says why not. */
bool fingerprint_check_gate(const Job *job, const LockEntry *entry, const char **lack,
                            Error *error);
