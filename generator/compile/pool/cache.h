/* Compiled images, each in a file named by its hash, and a Binary for each input that made one. */
#pragma once

#include "compile/toolchain.h"

/* False if there is none, or if it is damaged or out of date. */
bool cache_find(const Toolchain *toolchain, Digest key, Binary *binary, Arena *arena);
/* Under which a unit's binary is kept if it came from a batch, or is lean. */
Digest cache_batched_key(Digest key);
/* Gives the hash. */
bool cache_keep_image(const Toolchain *toolchain, const Buffer *bytes, Digest *hash, Error *error);
bool cache_keep(const Toolchain *toolchain, Digest key, const Binary *binary, Error *error);
