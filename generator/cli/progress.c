#include "cli/progress.h"

#include <math.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

static double next_due;

static void put_search(Buffer *line, const Study *study) {
    const Search *search = &study->search;
    double total = fmin(space_count(search->space),
                        search->budget.evals ? (double)search->budget.evals : INFINITY);
    double left = study->measured ? search->elapsed / (double)study->measured *
                                        (total - (double)(study->measured + study->reused))
                                  : INFINITY;
    if (search->budget.seconds > 0)
        left = fmin(left, search->budget.seconds - search->elapsed);
    buffer_format(line, "%zu/%.0f done", study->saved, total);
    if (search->best)
        buffer_format(line, ", best %.4g ms", search->best->result.time_ms);
    if (left > 0 && left < 1e6)
        buffer_format(line, ", ETA %s%.0f s",
                      search->blind || search->budget.evals ? "" : "at most ", ceil(left));
}

void progress_show(const Study *study) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(line);
    struct winsize terminal;
    if (process_clock() < next_due)
        return;
    bool is_terminal = ioctl(STDERR_FILENO, TIOCGWINSZ, &terminal) == 0;
    next_due = process_clock() + (is_terminal ? 0.1 : fmax(0.25, study->search.elapsed / 8));
    buffer_format(&line, "%s %s: ", study->scheduler->job->name,
                  job_size_text(study->scheduler->job, &arena, study->place.size));
    put_search(&line, study);
    buffer_format(&line, "%s%s",
                  text_equal(study->scheduler->target.arch, "host") ? " (CPU times)" : "",
                  study->in_finals ? ", in the finals" : "");
    if (is_terminal)
        fprintf(stderr, "\r\033[K%.*s", terminal.ws_col ? terminal.ws_col - 1 : 79, line.data);
    else if (study->saved)
        fprintf(stderr, "%s\n", line.data);
}

void progress_end(void) {
    if (isatty(STDERR_FILENO))
        fputs("\r\033[K", stderr);
    next_due = 0;
}
