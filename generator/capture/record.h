/* Runs a program with the recorder inside it. */
#pragma once

#include "base/text.h"

typedef struct {
    Strings argv;
    const char *folder; /* from capture_create */
    const char *kernel; /* the only one whose memory is kept; may be NULL */
    double most_bytes;
    const char *cupti;
} RecordOptions;

/* Sets the path of the library. */
bool record_find_cupti(RecordOptions *options, Arena *arena, Error *error);

/* The program has our standard files and our terminal. Gives its status as process_wait does. */
bool record_program(const RecordOptions *options, int *status, Error *error);
