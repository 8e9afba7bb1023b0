#include "device/shared_memory.h"

#include <link.h>
#include <string.h>

/* A driver's functions take no context, and a worker has only one bench. */
static const Bench *poisoned;

/* On the host device, shared memory is the thread-local storage of the kernels' modules. The
 * loader makes that at a module's first launch, and every variant is launched at least twice. */
static int poison_module(struct dl_phdr_info *module, size_t size, void *unused) {
    (void)size, (void)unused;
    if (!module->dlpi_tls_data || !text_starts_with(module->dlpi_name, "/proc/self/fd/"))
        return 0;
    for (size_t i = 0; i < module->dlpi_phnum; i++)
        if (module->dlpi_phdr[i].p_type == PT_TLS)
            memset(module->dlpi_tls_data, (int)poisoned->problem.poison,
                   module->dlpi_phdr[i].p_memsz);
    return 0;
}

/* There are more blocks than SMs, in case one SM is quick enough to take two. */
static int poison_gpu(void *stream) {
    const gs_driver *driver = &poisoned->driver;
    int bytes = gs_device_number(driver, GS_DEVICE_MAX_SHARED, poisoned->device);
    unsigned word = (unsigned)poisoned->problem.poison * 0x01010101U;
    unsigned count = (unsigned)bytes / sizeof word;
    gs_shape shape = {{4 * poisoned->timer.sm_count, 1, 1}, {256, 1, 1}, .shared = bytes};
    return gs_enqueue(driver, stream, poisoned->checkers[FILL_SHARED], &shape,
                      (void *[]){&word, &count});
}

int shared_memory_poison(const Bench *bench, void *stream) {
    poisoned = bench;
    return bench->driver.is_host ? dl_iterate_phdr(poison_module, NULL) : poison_gpu(stream);
}

static int launch(const gs_launch_config *config, void *function, void **parameters, void **extra) {
    GS_TRY(shared_memory_poison(poisoned, config->stream));
    return poisoned->driver.launch(config, function, parameters, extra);
}

const gs_driver *shared_memory_poisoner(const Bench *bench) {
    static gs_driver driver;
    poisoned = bench;
    driver = bench->driver;
    driver.launch = launch;
    return &driver;
}
