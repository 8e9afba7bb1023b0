/* Self-tuning: tries a winner's runners-up on the caller's own launches, and settles on the
 * quickest. Events time the launches, and are read only once they are done, so nothing waits. */
#include "contest.h"
#include "lessons.c"

#include <pthread.h>

enum { GS_MAX_TUNED_SIZES = 256, GS_STOPWATCHES = 128 };

/* One size. */
typedef struct {
    int64_t size[GS_MAX_SIZES];
    int first;           /* the variant that is rival 0 */
    _Atomic int settled; /* a variant, or -1 */
    gs_contest contest;
} gs_tuned_size;

typedef struct {
    void *start;
    void *stop;
    gs_tuned_size *tuned; /* NULL while it is free */
    int rank;
} gs_stopwatch;

typedef struct gs_learner {
    const gs_library *library;
    pthread_mutex_t lock;
    char path[GS_PATH_BYTES];
    gs_tuned_size sizes[GS_MAX_TUNED_SIZES];
    _Atomic int size_count;
    gs_stopwatch stopwatches[GS_STOPWATCHES];
} gs_learner;

static gs_tuned_size *gs_find_size(gs_learner *learner, const int64_t *size) {
    for (int i = learner->size_count; i--;)
        if (memcmp(learner->sizes[i].size, size,
                   (size_t)learner->library->size_count * sizeof *size) == 0)
            return &learner->sizes[i];
    return NULL;
}

static gs_tuned_size *gs_add_size(gs_learner *learner, const int64_t *size, int settled) {
    if (learner->size_count == GS_MAX_TUNED_SIZES)
        return NULL;
    gs_tuned_size *tuned = &learner->sizes[learner->size_count];
    memcpy(tuned->size, size, (size_t)learner->library->size_count * sizeof *size);
    tuned->settled = settled;
    learner->size_count++;
    return tuned;
}

static void gs_learn(void *learner, const gs_lesson *lesson) {
    gs_tuned_size *tuned = gs_find_size(learner, lesson->size);
    if (tuned)
        tuned->settled = lesson->variant;
    else
        gs_add_size(learner, lesson->size, lesson->variant);
}

GS_API int gs_learner_open(const gs_library *library, gs_context *context) {
    gs_learner *learner = context->learner = calloc(1, sizeof *learner);
    if (!learner)
        return GS_CU_OUT_OF_MEMORY;
    learner->library = library;
    pthread_mutex_init(&learner->lock, NULL);
    for (int i = 0; i < GS_STOPWATCHES; i++) {
        GS_TRY(gs_api.event_create(&learner->stopwatches[i].start, 0));
        GS_TRY(gs_api.event_create(&learner->stopwatches[i].stop, 0));
    }
    gs_lessons_path(library, learner->path);
    gs_lessons_read(library, context->name, learner->path, gs_learn, learner);
    return 0;
}

GS_API void gs_learner_close(gs_context *context) {
    for (int i = 0; context->learner && i < 2 * GS_STOPWATCHES; i++) {
        void *event = i % 2 ? context->learner->stopwatches[i / 2].stop
                            : context->learner->stopwatches[i / 2].start;
        if (event)
            gs_api.event_destroy(event);
    }
    free(context->learner);
    context->learner = NULL;
}

static void gs_score(gs_context *context, gs_tuned_size *tuned, int rank, float ms) {
    gs_learner *learner = context->learner;
    if (tuned->settled >= 0 || !gs_contest_score(&tuned->contest, rank, ms))
        return;
    gs_lesson lesson = {.variant = tuned->first + gs_contest_leader(&tuned->contest)};
    memcpy(lesson.size, tuned->size, sizeof lesson.size);
    tuned->settled = lesson.variant;
    gs_lesson_save(learner->library, context->name, learner->path, &lesson);
}

/* Reads the stopwatches that have stopped, and gives a free one if there is any. Relaxed mode
 * keeps these queries from spoiling a graph that another thread is capturing. */
static gs_stopwatch *gs_read_stopwatches(gs_context *context) {
    enum { RELAXED = 2 };
    int mode = RELAXED;
    int pending = 0;
    gs_stopwatch *spare = NULL;
    gs_api.capture_mode(&mode);
    for (gs_stopwatch *watch = context->learner->stopwatches;
         watch < context->learner->stopwatches + GS_STOPWATCHES; watch++) {
        float ms = 0;
        int status = watch->tuned && pending < 4
                         ? gs_api.event_elapsed(&ms, watch->start, watch->stop)
                         : GS_CU_NOT_READY;
        pending += watch->tuned && status == GS_CU_NOT_READY;
        if (status == 0)
            gs_score(context, watch->tuned, watch->rank, ms);
        if (status != GS_CU_NOT_READY)
            watch->tuned = NULL;
        if (!watch->tuned && !spare)
            spare = watch;
    }
    gs_api.capture_mode(&mode);
    return spare;
}

static gs_tuned_size *gs_begin_size(gs_context *context, const int64_t *size, int winner) {
    const gs_library *library = context->learner->library;
    gs_tuned_size *tuned = gs_add_size(context->learner, size, -1);
    gs_plan plan;
    for (int i = winner;
         tuned && i < library->variant_count && (i == winner || library->variants[i].rank); i++) {
        tuned->first = winner;
        tuned->contest.running[i - winner] = gs_plan_variant(library, context, i, size, &plan);
    }
    return tuned;
}

/* A specialized variant takes the turns of its plain one. */
static void gs_switch(const gs_library *library, const gs_context *context, const int64_t *size,
                      gs_choice *choice, int variant) {
    if (variant < 0 || variant == choice->plain)
        return;
    if (gs_plan_variant(library, context, variant, size, &choice->plan))
        choice->variant = variant;
    else
        gs_plan_variant(library, context, choice->variant, size, &choice->plan);
}

GS_API void gs_learner_advise(const gs_library *library, gs_context *context, const int64_t *size,
                              gs_choice *choice) {
    pthread_mutex_lock(&context->learner->lock);
    gs_read_stopwatches(context);
    const gs_tuned_size *tuned = gs_find_size(context->learner, size);
    gs_switch(library, context, size, choice, tuned ? tuned->settled : -1);
    pthread_mutex_unlock(&context->learner->lock);
}

GS_API int gs_learner_run(const gs_library *library, gs_context *context, const int64_t *size,
                          gs_choice *choice, void *stream, void **given, void *workspace,
                          size_t bytes) {
    gs_tuned_size *tuned = gs_find_size(context->learner, size);
    int capturing = 0;
    if ((tuned && tuned->settled >= 0) || gs_api.stream_capturing(stream, &capturing) != 0 ||
        capturing) {
        gs_switch(library, context, size, choice, tuned ? tuned->settled : -1);
        return gs_run(library, context, choice, stream, given, workspace, bytes);
    }
    pthread_mutex_lock(&context->learner->lock);
    gs_stopwatch *watch = gs_read_stopwatches(context);
    if (!(tuned = gs_find_size(context->learner, size)))
        tuned = gs_begin_size(context, size, choice->plain);
    int rank = watch && tuned && tuned->settled < 0 ? gs_contest_next(&tuned->contest) : -1;
    if (tuned)
        gs_switch(library, context, size, choice,
                  tuned->settled >= 0
                      ? tuned->settled
                      : tuned->first + (rank < 0 ? gs_contest_leader(&tuned->contest) : rank));
    bool timed = rank >= 0 && gs_api.event_record(watch->start, stream) == 0;
    int status = gs_run(library, context, choice, stream, given, workspace, bytes);
    if (timed && status == 0 && gs_api.event_record(watch->stop, stream) == 0) {
        watch->tuned = tuned;
        watch->rank = rank;
        tuned->contest.started[rank]++;
    }
    pthread_mutex_unlock(&context->learner->lock);
    return status;
}
