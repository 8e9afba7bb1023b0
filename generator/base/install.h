/* What was installed together with this program. */
#pragma once

#include "base/text.h"

/* The parent of the folder that really holds a program, such as /usr for /usr/bin/cc. */
const char *install_prefix_of(Arena *arena, const char *program);
/* This program's, if pip installed it; else NULL. */
const char *install_environment(Arena *arena);
/* The command that runs Python: PYTHON, or else the one that pip installed this program into. */
Strings install_python(Arena *arena);
/* The path of the wheel's GNU m4, or else a name to find on the PATH. */
const char *install_m4(Arena *arena);
