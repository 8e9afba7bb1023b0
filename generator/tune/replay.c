#include "tune/replay.h"

#include "base/process.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    Trial *trial;
    const Result *result;
    double compiled_at;
} Pending;

/* Measures the trial that is compiled first. */
static void finish_next(Search *search, Pending *pending, size_t *count) {
    size_t next = 0;
    for (size_t i = 1; i < *count; i++)
        if (pending[i].compiled_at < pending[next].compiled_at)
            next = i;
    Result result = *pending[next].result;
    result.at_s = search->elapsed =
        fmax(search->elapsed, pending[next].compiled_at) + result.bench_ms / 1e3;
    search_tell(search, pending[next].trial, &result);
    for (--*count; next < *count; next++)
        pending[next] = pending[next + 1];
}

bool replay_search(Search *search, const Recording *recording, size_t jobs, Error *error) {
    Pending *pending = memory_new(jobs, sizeof *pending);
    size_t count = 0;
    Answer answer = ANSWER_PROPOSAL;
    while (answer != ANSWER_ERROR && (answer != ANSWER_DONE || count)) {
        Trial *trial = NULL;
        if (answer != ANSWER_DONE && count < jobs)
            answer = process_check(error) ? search_ask(search, &trial, error) : ANSWER_ERROR;
        if (trial) {
            const Result *result = recording_find(recording, &trial->config);
            pending[count++] = (Pending){trial, result, search->elapsed + result->compile_ms / 1e3};
        } else if (count) {
            finish_next(search, pending, &count);
        }
    }
    free(pending);
    return answer != ANSWER_ERROR;
}
