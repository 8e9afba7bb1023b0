#include "device/bench.h"

#include <string.h>

bool bench_succeeded(const Bench *bench, int status, Error *error) {
    return status == 0 || fail(error, ERROR_MISSING, "the device failed: %s; check nvidia-smi",
                               gs_driver_error(&bench->driver, status));
}

static int equip(Bench *bench, void *timer) {
    enum { DEVICE_MAPPED = 2 };
    const gs_driver *driver = &bench->driver;
    void *pulse = (void *)bench->owner->pulse;

    GS_TRY(driver->allocate(&bench->totals, sizeof(gs_totals)));
    GS_TRY(driver->allocate(&bench->list, sizeof(Checklist)));
    GS_TRY(driver->allocate_pinned((void **)&bench->berths, FLIGHT_MOST * sizeof(Berth),
                                   DEVICE_MAPPED));
    memset(bench->berths, 0, FLIGHT_MOST * sizeof(Berth));
    GS_TRY(driver->pin(pulse, PULSE_BYTES, DEVICE_MAPPED));
    GS_TRY(driver->pinned_address(&bench->pulse, pulse, 0));
    GS_TRY(gs_timer_open(&bench->timer, driver, timer, bench->job->flush));
    return gs_timer_warm_up(&bench->timer);
}

static bool load_checkers(Bench *bench, const Image *image, Error *error) {
    void *module = NULL;
    bool loaded = modules_load(&bench->modules, image, &module, error);
    for (size_t i = 0; loaded && i < CHECKER_COUNT; i++)
        loaded = bench_succeeded(
            bench,
            bench->driver.module_function(&bench->checkers[i], module, image->names.items[i]),
            error);
    bench->checker = image->hash;
    return loaded;
}

bool bench_open(Bench *bench, const Problem *problem, Error *error) {
    void *timer = NULL;
    bench->modules.driver = &bench->driver;
    bench->modules.job = bench->job;
    if (!bench->berths &&
        !((bench->driver.is_host || modules_load(&bench->modules, problem->timer, &timer, error)) &&
          bench_succeeded(bench, equip(bench, timer), error)))
        return false;
    return digest_equal(bench->checker, problem->checker->hash) ||
           load_checkers(bench, problem->checker, error);
}

int bench_guard(const Bench *bench, size_t position, size_t bytes) {
    return bench->driver.set8(bench->slots[position].data + bytes, guard_pattern(position),
                              GUARD_BYTES, NULL);
}

/* A buffer that claims to need less than the usual alignment is given no more than it claims. */
static int allocate(Bench *bench, size_t position, size_t align, size_t bytes) {
    Slot *slot = &bench->slots[position];
    size_t head = GUARD_BYTES + (align < 16 ? align : 0);
    GS_TRY(bench->driver.allocate(&slot->block, head + bytes + GUARD_BYTES));
    slot->data = slot->block + head;
    slot->room = bytes;
    GS_TRY(bench->driver.set8(slot->block, guard_pattern(position), head, NULL));
    return bench_guard(bench, position, bytes);
}

int bench_reserve(Bench *bench, size_t position, const Argument *argument) {
    Slot *slot = &bench->slots[position];
    size_t align = (size_t)argument->align;
    if (slot->block && slot->room >= argument_bytes(argument) && slot->data % align == 0)
        return 0;
    GS_TRY(slot->block ? bench->driver.release(slot->block) : 0);
    slot->block = 0;
    int status = allocate(bench, position, align, GREATER(argument_bytes(argument), slot->room));
    GS_TRY(status == GS_CU_OUT_OF_MEMORY ? allocate(bench, position, align, slot->room) : 0);
    return status;
}

void bench_empty_slots(Bench *bench) {
    gs_destroy_textures(&bench->driver, &bench->textures);
    for (Slot *slot = bench->slots; slot < bench->slots + GS_MAX_ARGUMENTS; slot++) {
        gs_address blocks[] = {slot->block, slot->fresh, slot->want};
        for (size_t i = 0; i < COUNT_OF(blocks); i++)
            if (blocks[i])
                bench->driver.release(blocks[i]);
        *slot = (Slot){0};
    }
}
