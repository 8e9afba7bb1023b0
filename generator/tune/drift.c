#include "tune/drift.h"

#include "base/memory.h"

#include <math.h>
#include <stdlib.h>

#define LEAST_CHANGE 0.04 /* a smaller one is noise, and the finals are wide enough to cover it */
enum { EPOCH_TRIALS = 24 };

static double level_before(const Drift *drift, size_t epoch) {
    return epoch ? drift->levels[epoch - 1] : 1;
}

static double level_after(const Drift *drift, size_t epoch) {
    return epoch < drift->epoch ? drift->levels[epoch] : level_before(drift, epoch);
}

double drift_least(const Drift *drift, size_t epoch) {
    return fmin(level_before(drift, epoch), level_after(drift, epoch));
}

bool drift_prefers(const Drift *drift, double ms) {
    return drift->sentinel_ms == 0 || 2 * ms < drift->sentinel_ms;
}

void drift_watch(Drift *drift, double ms, size_t epoch) {
    drift->sentinel_ms = ms / drift_least(drift, epoch);
}

bool drift_is_due(const Drift *drift) {
    return drift->sentinel_ms > 0 && drift->measured >= EPOCH_TRIALS;
}

void drift_observe(Drift *drift, double ms) {
    double before = level_before(drift, drift->epoch);
    double now = ms / drift->sentinel_ms;
    drift->levels = memory_grow(drift->levels, drift->epoch, sizeof now);
    drift->levels[drift->epoch++] = fabs(now / before - 1) < LEAST_CHANGE ? before : now;
    drift->measured = 0;
}

double drift_most(const Drift *drift, size_t epoch) {
    return fmax(level_before(drift, epoch), level_after(drift, epoch));
}

void drift_free(Drift *drift) {
    free(drift->levels);
    *drift = (Drift){0};
}
