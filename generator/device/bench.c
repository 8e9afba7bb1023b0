#include "device/bench.h"

#include "device/fence.h"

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
    GS_TRY(driver->allocate_pinned((void **)&bench->check_slots,
                                   LAUNCH_BATCH_MOST * sizeof(CheckSlot), DEVICE_MAPPED));
    memset(bench->check_slots, 0, LAUNCH_BATCH_MOST * sizeof(CheckSlot));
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
            gs_find_kernel(&bench->driver, module, image->names.items[i], &bench->checkers[i]),
            error);
    bench->checker = image->hash;
    return loaded;
}

bool bench_open(Bench *bench, const Problem *problem, Error *error) {
    void *timer = NULL;
    bench->modules.driver = &bench->driver;
    bench->modules.job = bench->job;
    if (!bench->check_slots &&
        !((bench->driver.is_host || modules_load(&bench->modules, problem->timer, &timer, error)) &&
          bench_succeeded(bench, equip(bench, timer), error)))
        return false;
    return digest_equal(bench->checker, problem->checker->hash) ||
           load_checkers(bench, problem->checker, error);
}

int bench_guard(const Bench *bench, size_t position, size_t bytes) {
    const Slot *slot = &bench->slots[position];
    size_t tail = slot_tail_bytes(slot, bytes);
    return tail ? bench->driver.set8(slot->data + bytes, slot->pattern, tail, NULL) : 0;
}

/* A buffer that claims to need less than the usual alignment is given no more than it claims. */
static int place_between_guards(const Bench *bench, Slot *slot, size_t align, size_t bytes) {
    size_t head = GUARD_BYTES + (align < 16 ? align : 0);
    GS_TRY(bench->driver.allocate(&slot->block, head + bytes + GUARD_BYTES));
    slot->data = slot->block + head;
    return 0;
}

static int place_at_fence(const Bench *bench, Slot *slot, size_t align, size_t bytes) {
    slot->fenced = bytes + GUARD_BYTES;
    GS_TRY(fence_allocate(&bench->driver, bench->device, &slot->block, &slot->fenced));
    slot->data = slot->block;
    if (bench->placement == PLACED_AT_END)
        slot->data += (slot->fenced - bytes) / align * align;
    return 0;
}

/* Each buffer's guards hold another byte, so that copying one guard to another still shows. */
static int allocate(Bench *bench, size_t position, size_t align, size_t bytes) {
    Slot *slot = &bench->slots[position];
    size_t poison = bench->problem.poison;
    GS_TRY((bench->placement ? place_at_fence : place_between_guards)(bench, slot, align, bytes));
    slot->room = bytes;
    slot->pattern = (unsigned char)(poison ? poison : 0x31 + position % 14);
    if (slot->data > slot->block)
        GS_TRY(bench->driver.set8(slot->block, slot->pattern, slot->data - slot->block, NULL));
    return bench_guard(bench, position, bytes);
}

static void release(const Bench *bench, Slot *slot) {
    if (slot->block && slot->fenced) {
        bench->driver.stream_wait(NULL);
        fence_release(&bench->driver, slot->block, slot->fenced);
    } else if (slot->block) {
        bench->driver.release(slot->block);
    }
    slot->block = 0;
}

/* Beside a fence, a buffer with room to spare would not end where it should. */
int bench_reserve(Bench *bench, size_t position, const Argument *argument) {
    Slot *slot = &bench->slots[position];
    size_t align = (size_t)argument->align;
    size_t bytes = argument_bytes(argument);
    size_t wanted = bench->placement ? bytes : GREATER(bytes, slot->room);
    if (slot->block && slot->room == wanted && slot->data % align == 0)
        return 0;
    release(bench, slot);
    int status = allocate(bench, position, align, wanted);
    GS_TRY(status == GS_CU_OUT_OF_MEMORY ? allocate(bench, position, align, slot->room) : 0);
    return status;
}

void bench_empty_slots(Bench *bench) {
    gs_destroy_textures(&bench->driver, &bench->textures);
    for (Slot *slot = bench->slots; slot < bench->slots + GS_MAX_ARGUMENTS; slot++) {
        release(bench, slot);
        if (slot->fresh)
            bench->driver.release(slot->fresh);
        if (slot->want)
            bench->driver.release(slot->want);
        *slot = (Slot){0};
    }
}
