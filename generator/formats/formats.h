/* The files in which results travel between tools. */
#pragma once

#include "formats/recording.h"

/* Reads CSV, T4 or a Kernel Tuner cache, whichever the file holds, into a zeroed recording. */
bool formats_read(Recording *recording, const char *path, Error *error);

bool csv_read(Recording *recording, const char *text, const char *path, Error *error);
void csv_print(const Parameters *parameters, Findings findings);

struct json_t;
bool t4_read(Recording *recording, const struct json_t *document, Error *error);
void t4_print(Findings findings, const char *objective);

/* Closes the brackets that an interrupted run of Kernel Tuner left open. NULL if it is no cache. */
struct json_t *tuner_cache_repair(const char *text);
bool tuner_cache_read(Recording *recording, const struct json_t *document, Error *error);
