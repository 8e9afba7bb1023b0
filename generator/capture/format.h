/* What the recorder and the reader of a capture agree on. docs/formats.md describes the files. */
#pragma once

/* The variables of the environment through which `gridsmith capture` instructs the recorder. */
#define CAPTURE_FOLDER "GRIDSMITH_CAPTURE_FOLDER"
#define CAPTURE_CUPTI "GRIDSMITH_CAPTURE_CUPTI"
#define CAPTURE_BYTES "GRIDSMITH_CAPTURE_BYTES"
#define CAPTURE_KERNEL "GRIDSMITH_CAPTURE_KERNEL"

/* The endings of each process's two files. */
#define CAPTURE_LOG ".launches"
#define CAPTURE_MEMORY ".memory"

enum {
    CAPTURE_VERSION = 1,
    CAPTURE_CHUNK = 1 << 20,      /* memory is stored in pieces of this size, each once */
    CAPTURE_MOST_LOG = 64 << 20,  /* bytes, for each process */
    CAPTURE_MOST_SHAPES = 4096,   /* of one kernel */
    CAPTURE_MOST_CHUNKS = 4 << 10 /* after one pointer */
};
