#include "base/parallel.h"

#include "base/memory.h"

#include <pthread.h>

enum { LONGEST_FOR_ONE_THREAD = 1 << 18, MOST_RANGES = 16 };

typedef struct {
    void (*turn)(void *context, size_t number);
    void *context;
    size_t number;
    pthread_t thread;
    bool has_thread;
} Turn;

static void *take_turn(void *own) {
    const Turn *self = own;
    self->turn(self->context, self->number);
    return NULL;
}

/* The caller takes the last turn, and any for which no thread can be had. */
void parallel_for(size_t count, void (*turn)(void *context, size_t number), void *context) {
    SCOPED_ARENA(arena);
    Turn *turns = arena_new(&arena, count, sizeof *turns);
    for (size_t i = 0; i < count; i++) {
        Turn *own = &turns[i];
        *own = (Turn){turn, context, i};
        own->has_thread = i + 1 < count && pthread_create(&own->thread, NULL, take_turn, own) == 0;
        if (!own->has_thread)
            take_turn(own);
    }
    for (size_t i = 0; i < count; i++)
        if (turns[i].has_thread)
            pthread_join(turns[i].thread, NULL);
}

typedef struct {
    void (*work)(void *context, size_t first, size_t end);
    void *context;
    size_t count;
    size_t ranges;
} Ranges;

static void work_on_range(void *context, size_t number) {
    const Ranges *self = context;
    size_t each = self->count / self->ranges;
    self->work(self->context, each * number,
               number + 1 < self->ranges ? each * (number + 1) : self->count);
}

void parallel_ranges(size_t count, void (*work)(void *context, size_t first, size_t end),
                     void *context) {
    size_t ranges = LESSER(count / LONGEST_FOR_ONE_THREAD + 1, MOST_RANGES);
    parallel_for(ranges, work_on_range, &(Ranges){work, context, count, ranges});
}
