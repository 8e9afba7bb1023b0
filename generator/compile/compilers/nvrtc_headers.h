/* The headers that NVRTC is handed in memory. */
#pragma once

#include "compile/compilers/compiler.h"

typedef struct {
    Strings names;
    Strings texts;
    Strings folders;    /* to search after the user's own */
    bool uses_toolkit;  /* the source includes one of the toolkit's headers, other than a standard
                           one */
    bool uses_standard; /* it includes one of those */
} Headers;

/* NVRTC has no standard library. */
typedef enum {
    LIBRARY_TOOLKIT, /* libcu++ stands in, with the types that nvcc has */
    LIBRARY_IMPLIED, /* likewise, for a source that includes none, since nvcc does that for it */
} Library;

Headers nvrtc_headers(const Compilation *compilation, Library library);
/* Whether there is a stand-in for this header of C or C++. */
bool nvrtc_has_standard(const char *name);
