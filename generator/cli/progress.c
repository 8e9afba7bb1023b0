#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static double next_due;
static Digest last_logged;

static void put_search(Buffer *line, const SizeTuner *size_tuner) {
    const Search *search = &size_tuner->search;
    double total = fmin(space_count(search->space),
                        search->budget.evals ? (double)search->budget.evals : INFINITY);
    double left = size_tuner->measured
                      ? search->elapsed / (double)size_tuner->measured *
                            (total - (double)(size_tuner->measured + size_tuner->reused))
                      : INFINITY;
    if (search->budget.seconds > 0)
        left = fmin(left, search->budget.seconds - search->elapsed);
    buffer_format(line, "%zu/%.0f done", size_tuner->saved, total);
    if (search->best)
        buffer_format(line, ", best %.4g ms", search->best->result.time_ms);
    if (left > 0 && left < 1e6)
        buffer_format(line, ", ETA %s%.0f s",
                      search->blind || search->budget.evals ? "" : "at most ", ceil(left));
}

static void log_if_new(const char *line) {
    Digest digest = digest_of_text(line);
    if (!digest_equal(digest, last_logged))
        fprintf(stderr, "%s\n", line);
    last_logged = digest;
}

void progress_show(const SizeTuner *size_tuner) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    struct winsize terminal;
    if (process_clock() < next_due)
        return;
    bool is_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0;
    next_due = process_clock() + (is_terminal ? 0.1 : fmax(0.25, size_tuner->search.elapsed / 8));
    buffer_format(&line, "%s %s: ", size_tuner->tuner->job->name,
                  job_size_text(size_tuner->tuner->job, &arena, size_tuner->place.size));
    put_search(&line, size_tuner);
    buffer_format(&line, "%s%s", gpu_is_host(size_tuner->place.gpu) ? " (CPU times)" : "",
                  size_tuner->in_finals ? ", in the finals" : "");
    if (is_terminal)
        fprintf(stderr, "\r\033[K%.*s", terminal.ws_col ? terminal.ws_col - 1 : 79, line.data);
    else if (size_tuner->saved)
        log_if_new(line.data);
}

void progress_end(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    next_due = 0;
}
