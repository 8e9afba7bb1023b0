#include "device/sampling.h"

#include "base/memory.h"
#include "runtime/samples.h"

#define SLOW_MS 1
#define TINY_MS 0.01 /* events jitter by 0.3 us, which is a large part of less */

enum { LEAST_QUICK = 5, MOST_TINY = 35, MOST_QUICK = 11, MOST_SLOW = 5 };

/* Noise only ever adds time, so a variant's quickest sample is the fairest evidence against it. */
static bool is_clear_loser(Sampling rule, const double *samples, size_t count) {
    double quickest = samples[0];
    for (size_t i = 1; i < count; i++)
        quickest = LESSER(quickest, samples[i]);
    double margin = count == 1 ? 0.15 : count == 2 ? 0.08 : 0.05;
    return (rule.best_ms > 0 && quickest > rule.best_ms * (1 + margin)) ||
           (rule.cutoff_ms > 0 && quickest > rule.cutoff_ms * (count == 1 ? 1.02 : 1.005));
}

/* The finals separate what remains, so the median need only be good to about half a percent. */
static bool is_precise(const double *samples, size_t count) {
    double median = gs_median(samples, count);
    size_t least = median > SLOW_MS ? 2 : LEAST_QUICK;
    double spread = gs_spread(samples, count) / median;
    return count >= least && spread * spread <= 0.005 * 0.005 * (double)count;
}

size_t sampling_first(Sampling rule, double rough_ms) {
    return rule.exactly                                               ? rule.exactly
           : rough_ms > SLOW_MS || is_clear_loser(rule, &rough_ms, 1) ? 1
                                                                      : LEAST_QUICK;
}

size_t sampling_more(Sampling rule, const double *samples, size_t count) {
    if (rule.exactly)
        return rule.exactly - LESSER(count, rule.exactly);
    bool slow = samples[0] > SLOW_MS;
    size_t most = slow ? MOST_SLOW : samples[0] < TINY_MS ? MOST_TINY : MOST_QUICK;
    if (is_clear_loser(rule, samples, count) || is_precise(samples, count) || count >= most)
        return 0;
    return slow ? 1 : LESSER(most / 3 + 1, most - count);
}
