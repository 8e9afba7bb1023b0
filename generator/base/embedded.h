/* The templates and Lua modules inside the binary. The Makefile generates the table. */
#pragma once

#include <stddef.h>

typedef struct {
    const char *path; /* from the top of the source tree */
    const char *text;
} Embedded;

/* Ends with a NULL path. */
extern const Embedded embedded_files[];
/* A checksum of this program's sources. */
extern const char embedded_build[];

/* NULL if there is no such file. */
const char *embedded_text(const char *path);
