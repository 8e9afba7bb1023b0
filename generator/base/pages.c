#include "base/pages.h"

#include <link.h>
#include <malloc.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define HUGE_PAGE ((uintptr_t)2 << 20)
enum {
    HEAP_BYTES = 512 << 20,
    LARGEST_IN_HEAP = 32 << 20,
    PIECE = 8 << 20, /* of code, which is in memory twice while it moves */
};

static char *round_up(uintptr_t address) {
    return (char *)((address + HUGE_PAGE - 1) & -HUGE_PAGE);
}

static void move_code(char *start, size_t size) {
    char *room =
        mmap(NULL, size + HUGE_PAGE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (room == MAP_FAILED)
        return;
    char *copy = round_up((uintptr_t)room);
    if (madvise(copy, size, MADV_HUGEPAGE) == 0 &&
        mprotect(memcpy(copy, start, size), size, PROT_READ | PROT_EXEC) == 0)
        mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start);
    munmap(room, size + HUGE_PAGE);
}

static int visit(struct dl_phdr_info *library, size_t size, void *address) {
    (void)size;
    for (const ElfW(Phdr) *part = library->dlpi_phdr;
         part < library->dlpi_phdr + library->dlpi_phnum; part++) {
        uintptr_t start = library->dlpi_addr + part->p_vaddr;
        char *first = round_up(start);
        char *end = round_up(start + part->p_memsz + 1) - HUGE_PAGE;
        bool holds_address = part->p_type == PT_LOAD && (uintptr_t)address - start < part->p_memsz;
        for (char *piece = first; holds_address && piece < end; piece += PIECE)
            move_code(piece, (size_t)(end - piece < PIECE ? end - piece : PIECE));
    }
    return 0;
}

void pages_enlarge_code(const void *address) {
    dl_iterate_phdr(visit, (void *)address);
}

void pages_enlarge_heap(void) {
    char *start = round_up((uintptr_t)sbrk(0));
    mallopt(M_TRIM_THRESHOLD, 2 * HEAP_BYTES);
    mallopt(M_MMAP_THRESHOLD, LARGEST_IN_HEAP);
    mallopt(M_TOP_PAD, HEAP_BYTES);
    void *volatile block = malloc(LARGEST_IN_HEAP - HUGE_PAGE);
    free(block);
    if (start < (char *)sbrk(0))
        madvise(start, (size_t)((char *)sbrk(0) - start), MADV_HUGEPAGE);
}
