/* A problem's inputs and right outputs on the CPU. They live in a memory file that the coordinator
 * holds open, so that a worker which replaces a crashed one need not compute them again. */
#pragma once

#include "device/protocol.h"

typedef struct {
    Digest complete; /* the problem's key, once everything is in place */
    double reference_ms;
} DatasetHeader;

typedef struct {
    DatasetHeader *header;
    size_t size;
    void *given[GS_MAX_ARGUMENTS]; /* of inputs, inouts and constants */
    void *want[GS_MAX_ARGUMENTS];  /* of outputs and inouts */
} Dataset;

bool dataset_map(Dataset *dataset, int file, Arguments arguments, Error *error);
void dataset_unmap(Dataset *dataset);
/* Fills the inputs, and the outputs too unless the problem's reference is a kernel. */
bool dataset_compute(Dataset *dataset, const Job *job, const Problem *problem, Error *error);
/* Fails if the reference has left an output as it found it. */
bool dataset_check_written(const Dataset *dataset, Arguments arguments, Error *error);
