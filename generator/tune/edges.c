#include "tune/edges.h"

#include <math.h>
#include <unistd.h>

#define USUAL_BYTES 0x1p26
#define BYTES_PER_S 2e9 /* at which data is made and moved */
#define NEAR_S 5.0      /* for the first step past the tuned sizes, or for a stated bound */
#define FAR_S 0.25

enum { SEVERAL = 4, FARTHEST = 64 };

typedef struct {
    double bytes;
    double flops;
} Bulk;

static bool bulk_of(const Rig *rig, const Config *config, Size size, Bulk *bulk) {
    SCOPED(variant_free) Variant variant = {0};
    Work work = {0};
    Error beyond_a_type;
    if (!variant_plan(&variant, rig->job, config, (Place){size, &rig->hardware->facts},
                      &beyond_a_type) ||
        !rig->job->ask->work(rig->job, size, &work, &beyond_a_type))
        return false;
    *bulk = (Bulk){1, work.flops};
    EACH(argument, variant.plan.arguments)
        bulk->bytes += (double)argument_bytes(argument);
    return true;
}

/* With no count of operations, work is taken to grow as a matrix product's does. */
bool size_is_affordable(const Rig *rig, const Config *config, Yardstick yardstick, Size size,
                        double bytes, double seconds) {
    double memory = fmin((double)rig->hardware->memory_bytes,
                         (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    Bulk known;
    Bulk asked;
    if (!bulk_of(rig, config, yardstick.size, &known) || !bulk_of(rig, config, size, &asked))
        return false;
    double more_data = asked.bytes / known.bytes;
    double growth = known.flops > 0          ? fmax(asked.flops / known.flops, more_data)
                    : rig->job->domain.count ? more_data
                                             : pow(more_data, 1.5);
    return asked.bytes <= fmin(bytes, memory / 8) &&
           1e-3 * yardstick.ms * growth + asked.bytes / BYTES_PER_S <= seconds;
}

/* Adds the furthest of these that is affordable. */
static void add_furthest(const Rig *rig, const Config *config, Yardstick yardstick, Sizes ladder,
                         double bytes, double seconds, Sizes *sizes, Arena *arena) {
    while (ladder.count && !size_is_affordable(rig, config, yardstick,
                                               ladder.items[ladder.count - 1], bytes, seconds))
        ladder.count--;
    EACH(size, *sizes)
        if (ladder.count && size_equal(*size, ladder.items[ladder.count - 1]))
            return;
    if (ladder.count)
        *LIST_ADD(arena, sizes) = ladder.items[ladder.count - 1];
}

bool edges_find(const Rig *rig, const Config *config, Yardstick yardstick, Sizes *sizes,
                Arena *arena, Error *error) {
    const Job *job = rig->job;
    Rays rays = {0};
    Bulk largest = {0};
    if (!job->ask->rays(job, config, (Place){yardstick.size, &rig->hardware->facts}, &rays, arena,
                        error))
        return false;
    bulk_of(rig, config, rays.largest, &largest);
    double bytes = fmax(USUAL_BYTES, SEVERAL * largest.bytes + USUAL_BYTES / SEVERAL);
    EACH(ray, rays.all) {
        Sizes near = {ray->sizes.items, LESSER(ray->sizes.count, (size_t)log2(SEVERAL))};
        Sizes far = {ray->sizes.items, LESSER(ray->sizes.count, (size_t)log2(FARTHEST))};
        if (!job->domain.count)
            add_furthest(rig, config, yardstick, near, bytes, NEAR_S, sizes, arena);
        if (ray->is_bounded)
            add_furthest(rig, config, yardstick, ray->sizes, job->domain.count ? INFINITY : bytes,
                         NEAR_S, sizes, arena);
        else
            add_furthest(rig, config, yardstick, far, bytes, FAR_S, sizes, arena);
    }
    return true;
}
