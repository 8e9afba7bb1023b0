#include "device/fence.h"

#include <sys/mman.h>

enum { GAP_BYTES = 64 << 20, HOST_PAGE = 64 << 10 };

static int allocate_on_host(gs_address *start, size_t *bytes) {
    *bytes = (*bytes + HOST_PAGE - 1) / HOST_PAGE * HOST_PAGE;
    char *all = mmap(NULL, *bytes + 2 * (size_t)GAP_BYTES, PROT_NONE,
                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (all == MAP_FAILED || mprotect(all + GAP_BYTES, *bytes, PROT_READ | PROT_WRITE) != 0)
        return GS_CU_OUT_OF_MEMORY;
    *start = (uintptr_t)(all + GAP_BYTES);
    return 0;
}

/* The mapping keeps the pages alive, so their handle is not needed afterwards. */
static int map_pages(const gs_driver *driver, const gs_allocation *kind, gs_address start,
                     size_t bytes) {
    enum { READ_AND_WRITE = 3 };
    gs_access access = {{kind->location[0], kind->location[1]}, READ_AND_WRITE};
    uint64_t pages = 0;
    GS_TRY(driver->pages_create(&pages, bytes, kind, 0));
    int status = driver->pages_map(start, bytes, 0, pages, 0);
    driver->pages_release(pages);
    return status ? status : driver->pages_allow(start, bytes, &access, 1);
}

int fence_allocate(const gs_driver *driver, int device, gs_address *start, size_t *bytes) {
    enum { PINNED = 1, ON_DEVICE = 1 };
    gs_allocation kind = {PINNED, .location = {ON_DEVICE, device}};
    gs_address all = 0;
    size_t page = 0;
    if (driver->is_host)
        return allocate_on_host(start, bytes);
    GS_TRY(driver->granule(&page, &kind, 0));
    *bytes = (*bytes + page - 1) / page * page;
    GS_TRY(driver->addresses_reserve(&all, *bytes + 2 * (size_t)GAP_BYTES, 0, 0, 0));
    int status = map_pages(driver, &kind, all + GAP_BYTES, *bytes);
    if (status)
        fence_release(driver, all + GAP_BYTES, *bytes);
    *start = status ? 0 : all + GAP_BYTES;
    return status;
}

void fence_release(const gs_driver *driver, gs_address start, size_t bytes) {
    size_t reserved = bytes + 2 * (size_t)GAP_BYTES;
    if (driver->is_host) {
        munmap((void *)(uintptr_t)(start - GAP_BYTES), reserved);
        return;
    }
    driver->pages_unmap(start, bytes);
    driver->addresses_release(start - GAP_BYTES, reserved);
}
