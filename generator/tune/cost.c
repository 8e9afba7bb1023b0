#include "tune/cost.h"

#include <math.h>
#include <unistd.h>

#define BYTES_PER_S 2e9 /* at which data is made and moved */
#define MEMORY_SHARE 0.25

double size_bytes(const Tuner *tuner, const Config *config, Size size) {
    SCOPED(variant_free) Variant variant = {0};
    Error beyond_a_type;
    return variant_plan(&variant, tuner->job, config, tuner_place(tuner, size), &beyond_a_type)
               ? 1 + plan_bytes(&variant.plan)
               : 0;
}

/* Where the script says nothing of its work, that is taken to grow as a matrix product's does. */
static double growth_of(const Job *job, Size from, Size to, double more_data) {
    Work known = {0};
    Work asked = {0};
    Error unknown;
    if (!job_work(job, from, &known, &unknown) || !job_work(job, to, &asked, &unknown))
        return INFINITY;
    if (known.flops > 0)
        return fmax(asked.flops / known.flops, more_data);
    return known.bytes > 0 || job->domain.count ? more_data : pow(more_data, 1.5);
}

bool size_is_affordable(const Tuner *tuner, const Config *config, KnownCost known_cost, Size size,
                        double bytes, double seconds) {
    double memory = fmin((double)tuner->hardware->memory_bytes,
                         (double)sysconf(_SC_PHYS_PAGES) * (double)sysconf(_SC_PAGESIZE));
    double known = size_bytes(tuner, config, known_cost.size);
    double asked = size_bytes(tuner, config, size);
    return known > 0 && asked > 0 && asked <= fmin(bytes, MEMORY_SHARE * memory) &&
           1e-3 * known_cost.ms * growth_of(tuner->job, known_cost.size, size, asked / known) +
                   asked / BYTES_PER_S <=
               seconds;
}
