/* The headers that NVRTC is handed in memory. */
#pragma once

#include "compile/compiler.h"

typedef struct {
    Strings names;
    Strings texts;
    Strings folders;   /* to search after the user's own */
    bool uses_toolkit; /* the source includes one of the toolkit's headers */
} Headers;

Headers nvrtc_headers(const Compilation *compilation);
