/* Lends the runtime's timer to rivals.cu. */
#include "runtime/driver_cuda.c"
#include "runtime/launch.c"
#include "runtime/timer.c"

#include <stdio.h>

static int nothing(void *context) {
    (void)context;
    return 0;
}

/* The median in ms, as an executable's --bench finds it; 0 on failure. */
double time_work(int (*run)(void *context, void *stream), void *context, const char *timer_path) {
    static char image[1 << 20];
    const gs_work work = {nothing, run, context};
    gs_driver driver = {0};
    gs_timer timer;
    void *module = NULL;
    double ms = 0;
    FILE *file = fopen(timer_path, "rb");
    bool failed = !file || !fread(image, 1, sizeof image, file) || fclose(file) ||
                  gs_cuda_open(&driver) || driver.module_load(&module, image) ||
                  gs_timer_open(&timer, &driver, module, true) ||
                  gs_timer_bench(&timer, &work, false, &ms, &(double){0});
    return failed ? 0 : ms;
}
