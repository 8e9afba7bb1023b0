/* Lends the runtime's timer to rivals.cu. */
#include "runtime/driver_cuda.c"
#include "runtime/launch.c"
#include "runtime/samples.h"
#include "runtime/timer.c"

#include <stdio.h>

static int nothing(void *context) {
    (void)context;
    return 0;
}

/* The median in ms, over as many samples as an executable's --bench takes; 0 on failure. */
double time_work(int (*run)(void *), void *context, const char *timer_path) {
    enum { BATCH = 9, BUDGET_MS = 300 };
    static char image[1 << 20];
    const gs_work work = {nothing, run, context};
    double samples[GS_MAX_SAMPLES];
    gs_driver driver = {0};
    gs_timer timer;
    void *module = NULL;
    FILE *file = fopen(timer_path, "rb");
    if (!file || !fread(image, 1, sizeof image, file) || fclose(file) || gs_cuda_open(&driver) ||
        driver.module_load(&module, image) || gs_timer_open(&timer, &driver, module, true) ||
        gs_timer_first(&timer, &work, &samples[0], &samples[1]))
        return 0;
    size_t count = 0;
    for (double start = gs_clock_ms();
         count + BATCH <= GS_MAX_SAMPLES && gs_clock_ms() - start < BUDGET_MS; count += BATCH)
        if (gs_timer_sample(&timer, &work, &samples[count], BATCH))
            return 0;
    return gs_median(samples, count);
}
