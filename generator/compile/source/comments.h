/* Digests of files, for telling an edit that can change a result from one that cannot. */
#pragma once

#include "base/digest.h"
#include "base/text.h"

/* Of a text whatever its line ends, or else of the bytes. Empty if the file cannot be read. */
Digest digest_of_file(const char *path);
/* The same, but C, CUDA and Python count without their comments and blank lines. */
Digest digest_of_code(const char *path);

/* These give NULL for a text in which they cannot be sure what is a comment. */
const char *c_without_comments(const char *text, Arena *arena);
const char *python_without_comments(const char *text, Arena *arena);
