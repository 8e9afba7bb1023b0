/* M_name: made by Gridsmith from M_script. Retuning does not change this file.
M_host([| * This build runs on the CPU, as a check, and takes host pointers.
|], [| * Link with lib[||]M_bundle.a. It loads the NVIDIA driver at run time, and takes device pointers.
|]) */
#ifndef M_upper[||]_H
#define M_upper[||]_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A function that gives an int gives one of these, or a positive CUresult. */
enum {
    M_upper[||]_OK = 0,
    M_upper[||]_ERROR_DRIVER = -1,    /* there is no usable driver */
    M_upper[||]_ERROR_GPU = -2,       /* no built-in variant runs on this GPU */
    M_upper[||]_ERROR_SIZE = -3,      /* the size is not accepted, or is beyond what was checked */
    M_upper[||]_ERROR_POINTER = -4,   /* a pointer is null or misaligned */
    M_upper[||]_ERROR_WORKSPACE = -5, /* the workspace is null, misaligned or too small */
    M_upper[||]_ERROR_COUNT = -6,     /* there are more values than a constant holds */
    M_upper[||]_ERROR_VALUE = -7,     /* a scalar does not fit its type, or is not the one value allowed */
    M_upper[||]_ERROR_OVERLAP = -8,   /* a buffer that is written overlaps another */
    M_upper[||]_ERROR_STRIDE = -9,    /* the size is accepted, but not with these strides */
    M_upper[||]_ERROR_UNSET = -10,    /* a constant whose values were captured has not been set */
    M_upper[||]_ERROR_LAUNCHER = -11  /* the launcher failed; M_name[||]_strerror then gives its reason */
};

typedef struct {
    int number;         /* among the built-in variants; -1 if there is no work */
    const char *config; /* such as "BLOCK_X=256 VEC=4" */
    const char *gpu;    /* that it was tuned on */
    int64_t size[8];    /* that it was tuned at */
    double time_ms;     /* there */
    int64_t grid[3];    /* of its first timed step, at the size asked about; 0 for a launcher */
    int64_t block[3];
    int same_gpu;       /* this GPU is the model that it was tuned on */
    int untuned;        /* it runs from PTX, on an architecture that was not tuned */
    int rebuilt;        /* it is not the binary that was timed */
    int specialized;    /* it has more compiled in than its configuration */
} M_name[||]_variant;
M_enums([|
typedef enum { M_values } M_type;
|])M_structs([|
typedef struct {
M_fields([|    M_line;
|])} M_type;
|])
/* Loads the kernels into the current context. Otherwise the first launch does; call it before
 * capturing a graph. */
int M_name[||]_init(void);

/* Enqueues the work on `stream`, a cudaStream_t or NULL, on that stream's device. Thread-safe.
M_buffers([| *   M_line
|]) */
int M_name[||]_launch(M_launch_parameters);
M_prepares([|
/* A launch in two parts. The first lays out inputs in the workspace; the second may then be repeated,
 * for as long as the size, those inputs and the workspace stay as they are. */
int M_name[||]_prepare(M_launch_parameters);
int M_name[||]_launch_prepared(M_launch_parameters);
|])M_totals([|
/* The elements of M_symbol that a launch at this size writes; 0 if the size is not accepted. */
size_t M_name[||]_count_[||]M_symbol[||](M_size_parameters);
|])M_has_workspace([|
/* The bytes of device memory that a launch at this size needs; 0 if the size is not accepted. */
size_t M_name[||]_workspace_size(M_size_parameters);
|])M_constants([|
/* Copies `count` values from host memory, after the stream's earlier work, and waits for that.
 * Every other context gets them at its next call. Until then the constant holds the script's fill;
 * if that is gs.captured, launches are refused. */
int M_name[||]_set_[||]M_symbol[||](void *stream, const M_type *values, size_t count);
|])
/* Says which variant a launch at this size would run. */
int M_name[||]_select(M_select_parameters);

/* Unloads the kernels from the current context. No launch may be under way in it. */
int M_name[||]_release(void);

const char *M_name[||]_strerror(int status);

#ifdef __cplusplus
}
#endif

#endif
