#include "capture/record.h"

#include "base/file.h"
#include "base/process.h"
#include "capture/format.h"
#include "compile/specialize/kernel.h"
#include "compile/toolchain.h"

#include <math.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <unistd.h>

/* The Makefile builds the recorder, and embeds it between these. */
extern const char recorder_start[], recorder_end[];

/* A full disk, or a file above the process's limit, could change what the program does. */
static double affordable_bytes(const RecordOptions *options) {
    struct statvfs disk;
    struct rlimit file_size;
    double bytes = options->most_bytes;
    if (statvfs(options->folder, &disk) == 0 && disk.f_blocks)
        bytes = fmin(bytes, 0.5 * (double)disk.f_bavail * (double)disk.f_frsize);
    return getrlimit(RLIMIT_FSIZE, &file_size) == 0 ? fmin(bytes, (double)file_size.rlim_cur)
                                                    : bytes;
}

bool record_find_cupti(RecordOptions *options, Arena *arena, Error *error) {
    const char *toolkit = toolkit_find(arena, error);
    if (!toolkit)
        return false;
    options->cupti = toolkit_library(arena, toolkit, "cupti");
    return options->cupti ||
           fail(error, ERROR_MISSING,
                "the toolkit under %s has no CUPTI (libcupti.so); install its package cuda-cupti, "
                "or set CUDA_HOME to a whole toolkit",
                toolkit);
}

bool record_program(const RecordOptions *options, int *status, Error *error) {
    SCOPED_ARENA(arena);
    const char *folder = path_absolute(&arena, options->folder);
    const char *recorder = path_join(&arena, folder, "recorder.so");
    if (!file_write(recorder, recorder_start, (uintptr_t)recorder_end - (uintptr_t)recorder_start,
                    error))
        return false;
    setenv("CUDA_INJECTION64_PATH", recorder, true);
    setenv(CAPTURE_FOLDER, folder, true);
    setenv(CAPTURE_CUPTI, options->cupti, true);
    setenv(CAPTURE_BYTES, arena_format(&arena, "%.0f", affordable_bytes(options)), true);
    setenv(CAPTURE_KERNEL, options->kernel ? kernel_base_name(options->kernel, &arena) : "", true);
    bool ran = process_run_in_front(&(Command){options->argv}, status, error);
    unlink(recorder);
    return ran;
}
