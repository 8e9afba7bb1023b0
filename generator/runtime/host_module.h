/* What a shared object exports: one for the host device, for each kernel and each variable; and one
 * with launchers, for each of those and each variable. */
#pragma once

enum { GS_HOST_MAX_THREADS = 1024, GS_HOST_MAX_SHARED = 227 * 1024 };

typedef struct {
    void (*run)(const unsigned grid[3], const unsigned block[3], void **parameters);
    unsigned long parameter_count;
    const unsigned long *parameter_sizes;
} gs_host_kernel;

typedef struct {
    const volatile void *address;
    unsigned long size;
} gs_host_variable;

enum { GS_LAUNCHED, GS_DECLINED, GS_LAUNCHER_FAILED, GS_REASON_BYTES = 200 };

typedef struct {
    /* Gives one of the first three above, and writes a reason unless it launched. */
    int (*call)(void **values, void *stream, char *reason);
    unsigned long parameter_count; /* with the stream */
    const unsigned long *parameter_sizes;
} gs_host_launcher;

typedef struct {
    void *(*find)(void); /* its address on the current device */
    unsigned long size;
} gs_host_symbol;

/* What a texture object points to. */
typedef struct {
    const char *data;
    unsigned long extents[2]; /* the bytes of a linear one; else its width and height */
    unsigned long pitch;
    int edges;
    int is_filtered;
    unsigned is_normalized;
} gs_host_texture;
