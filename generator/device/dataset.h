/* A problem's inputs and right outputs on the CPU. They live in a memory file that the coordinator
 * holds open, so that a worker which replaces a crashed one need not compute them again, and so
 * that another process can compute them ahead of need. */
#pragma once

#include "device/protocol.h"
#include "runtime/verdict.h"

typedef struct {
    Digest computed; /* the problem's `data`, once dataset_compute has done its part */
    Digest complete; /* likewise, once everything is in place */
    double reference_ms;
} DatasetHeader;

typedef struct {
    int file;
    DatasetHeader *header;
    size_t size;
    void *given[GS_MAX_ARGUMENTS]; /* of inputs, inouts and constants */
    void *want[GS_MAX_ARGUMENTS];  /* of outputs and inouts */
} Dataset;

size_t dataset_bytes(Arguments arguments);
/* It waits while another process has the file mapped. The buffers lie as the problem's
 * `reference_placement` says. */
bool dataset_map(Dataset *dataset, int file, const Problem *problem, Error *error);
void dataset_unmap(Dataset *dataset);
/* Fills the inputs, and the outputs too unless the problem's reference runs on the device. */
bool dataset_compute(Dataset *dataset, const Job *job, const Problem *problem, Error *error);
/* Fails if the reference has left an output as it found it. */
bool dataset_check_written(const Dataset *dataset, Arguments arguments, Error *error);
/* Fails unless the reference gave what the captured program had in this buffer, if that is known.
 */
bool dataset_check_captured(const Dataset *dataset, const Job *job, const Problem *problem,
                            size_t position, gs_judge *judge, Error *error);
