#include "capture/capture.h"
#include "base/file.h"
#include "capture/record.h"
#include "cli/options.h"
#include "compile/specialize/kernel.h"

#include <stdio.h>
#include <string.h>

enum { KERNELS_SHOWN = 20, NAME_WIDTH = 100 };

static void print_kernel(FILE *out, const CapturedKernel *kernel, double total_ns) {
    const char *graphs = kernel->graph_launches == kernel->launches ? " (only in graphs)"
                         : kernel->graph_launches                   ? " (also in graphs)"
                                                                    : "";
    fprintf(out, "%11.3f %5.1f%% %9ld %7zu %5zu  %.*s%s%s\n", (double)kernel->ns / 1e6,
            100 * (double)kernel->ns / GREATER(total_ns, 1), kernel->launches, kernel->shapes.count,
            kernel_snapshots(kernel), NAME_WIDTH, kernel->name,
            strlen(kernel->name) > NAME_WIDTH ? "..." : "", graphs);
    EACH(omission, kernel->omissions)
        fprintf(out, "%43s  %s\n", "", *omission);
}

static void print_next_step(FILE *out, const Capture *capture, const char *folder) {
    SCOPED_ARENA(arena);
    EACH(kernel, capture->kernels)
        if (kernel_snapshots(kernel)) {
            fprintf(out, "To tune one: gridsmith init SOURCE.cu --capture %s --kernel %s\n",
                    text_shell_word(&arena, folder),
                    text_shell_word(&arena, kernel_base_name(kernel->name, &arena)));
            return;
        }
}

static void print_capture(FILE *out, const Capture *capture, const char *folder, size_t most) {
    double total_ns = 0;
    EACH(kernel, capture->kernels)
        total_ns += (double)kernel->ns;
    if (capture->kernels.count)
        fprintf(out, "%11s %6s %9s %7s %5s  %s\n", "GPU ms", "share", "launches", "shapes", "kept",
                "kernel");
    else
        fprintf(out, "%s holds no kernel: the program %s\n", folder,
                capture->processes ? "launched none" : "never started CUDA on a GPU");
    for (size_t i = 0; i < LESSER(capture->kernels.count, most); i++)
        print_kernel(out, &capture->kernels.items[i], total_ns);
    if (capture->kernels.count > most)
        fprintf(out, "and %zu more, which `gridsmith capture --out %s` lists\n",
                capture->kernels.count - most, folder);
    EACH(omission, capture->omissions)
        fprintf(out, "In one process, %s\n", *omission);
    print_next_step(out, capture, folder);
}

static bool list(const Options *options, FILE *out, size_t most, Error *error) {
    SCOPED_ARENA(arena);
    Capture capture;
    if (!capture_read(&capture, options->out, &arena, error))
        return false;
    if (options->json)
        fprintf(out, "%s\n", encode_line(&arena, TYPED(as_capture, &capture)));
    else
        print_capture(out, &capture, options->out, most);
    return true;
}

/* Standard output is the program's, so the list goes to standard error. */
static bool run_capture(const Options *options, Error *error) {
    SCOPED_ARENA(arena);
    RecordOptions record = {options->operands, options->out, options->kernel,
                            options->limit * 0x1p30};
    int status = 0;
    if (!options->operands.count)
        return list(options, stdout, SIZE_MAX, error);
    if (!process_find(&(Command){record.argv}, &arena, error) ||
        !record_find_cupti(&record, &arena, error) ||
        !capture_create(options->out, options->force, error) ||
        !record_program(&record, &status, error))
        return false;
    if (!list(options, stderr, KERNELS_SHOWN, error))
        error_warn("%s", error->message);
    return status == 0 ||
           fail(error, status, "%s ended with status %d; the capture holds what came before",
                record.argv.items[0], status);
}

const Subcommand command_capture = {
    "capture",
    "[-- PROGRAM ARGS]...",
    TAKES_JSON | FOR_CAPTURE,
    "Runs a program, and records its kernels' launches; with no program, lists a capture",
    "--out run -- ./app",
    run_capture,
};
