/* The library that the driver loads into a captured program. It must leave that program as it is:
 * it prints nothing, waits for nothing without a limit, and gives up where it cannot go on.
 *
 * All but what notes a module runs under the one lock in recorder.c. */
#pragma once

#include "base/text.h"
#include "capture/format.h"
#include "capture/recorder/cupti.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

/* log.c */

/* A number in a line of the log, which is updated where it stands. */
typedef struct {
    size_t offset;
    uint64_t value;
} Counter;

/* Makes this process's two files. */
bool log_open(const char *folder, int *memory_file);
/* Appends a line. Each `#` in it stands for the next counter. False if there is no room. */
bool log_add(const Buffer *line, Counter *const *counters);
void log_count(Counter *counter, uint64_t more);
/* Says what is not in the capture. `kernel` is a symbol, or "" for the whole process. */
PRINTF_LIKE(2, 3) void log_omission(const char *kernel, const char *pattern, ...);
/* Appends a JSON string. */
void put_quoted(Buffer *line, const char *text);

/* table.c */

/* Of values that are not 0, by their hashes. */
typedef struct {
    struct TableSlot *slots;
    size_t count;
    size_t capacity;
} Table;

uintptr_t table_get(const Table *table, XXH128_hash_t key);
void table_set(Table *table, XXH128_hash_t key, uintptr_t value);

/* launches.c */

typedef struct {
    size_t offset;
    size_t bytes;
} Parameter;

typedef struct {
    size_t number;
    const char *symbol;
    LIST(Parameter) parameters;
    size_t bytes;     /* of all the parameters */
    bool *is_pointer; /* for each 8 bytes of those, whether it has ever been one */
    size_t shapes;
    LIST(struct Shape *) kept;
    size_t attempts; /* to keep memory */
    bool has_omission;
    Counter other_launches; /* that have no shape */
    Counter other_ns;
    Counter graph_launches;
} Kernel;

typedef struct {
    unsigned grid[3];
    unsigned block[3];
    unsigned cluster[3];
    unsigned shared;
    unsigned cooperative;
} Geometry;

/* What launches have in common if they differ only in where their buffers are. */
typedef struct Shape {
    size_t number;
    Geometry geometry;
    uint64_t scalars; /* a hash */
    bool was_tried;   /* for keeping its memory */
    Counter launches;
    Counter ns;
} Shape;

typedef struct {
    void *function;
    const char *symbol;
    Geometry geometry;
    void *stream;
    void **values;
    void **extra;
    /* launches_find sets these. Either of the first two may be NULL. */
    Kernel *kernel;
    Shape *shape;
    const char *parameters; /* valid until the next call */
} Launch;

void launches_find(Launch *launch);
/* Counts a launch, whose time will come under this number. */
void launches_count(const Launch *launch, uint32_t correlation);
void launches_add_time(const CuptiKernel *record);
/* A module is going, so its handles may come back as other kernels. */
void launches_forget_handles(void);
bool is_device_address(gs_address word);

/* variables.c */

void variables_note(const CuptiModule *module);
/* The names of the variables in every module so far. */
Strings variables_known(void);

/* memory.c */

/* `kernel` may be NULL. The folder's files may grow to so many bytes together. */
void memory_start(int file, const char *folder, uint64_t most_bytes, const char *kernel);
/* Stores what a launch can reach, if it is one of the few to keep. If that gives true,
 * memory_finish must follow the launch. */
bool memory_begin(const Launch *launch);
void memory_finish(bool was_launched);
