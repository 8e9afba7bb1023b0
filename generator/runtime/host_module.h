/* What a module compiled for the host device exports for each kernel and each variable. */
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

/* What a texture object points to. */
typedef struct {
    const char *data;
    unsigned long extents[2]; /* the bytes of a linear one; else its width and height */
    unsigned long pitch;
    int edges;
    int is_filtered;
    unsigned is_normalized;
} gs_host_texture;
