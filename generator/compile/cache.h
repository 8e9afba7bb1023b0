/* Compiled binaries, each in a file named by its hash, and an entry for each input that made one.
 *
 * An entry, which is also a worker's answer, is a JSON object:
 *
 *   hash        of the binary; absent if the unit did not compile
 *   names       by which the binary knows the unit's kernels, then its variables
 *   extras      {path: digest} of included files that a scan cannot see
 *   lacks_header  it did not compile, and a header may have been missing
 *   log, compile_ms */
#pragma once

#include "compile/toolchain.h"

/* A new reference; NULL if there is none, or if it is damaged or out of date. */
json_t *cache_find(const Toolchain *toolchain, Digest key);
/* Sets the entry's hash. */
bool cache_keep(const Toolchain *toolchain, Digest key, json_t *entry, const Buffer *binary,
                Error *error);
/* Fails if the file no longer has that hash. */
bool cache_read(const char *cache, const char *hash, Buffer *binary, Error *error);
