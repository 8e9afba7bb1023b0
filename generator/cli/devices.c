#include "cli/invocation.h"

#include <stdio.h>

typedef struct {
    const char *device;
    Hardware hardware;
} Listed;

typedef LIST(Listed) Listing;

static const Schema as_listed =
    RECORD(Listed,
    FIELD(Listed, device, &as_text),
    FIELD(Listed, hardware, &as_hardware, FLAT));

static void print_device(const char *device, const Hardware *hardware) {
    const Gpu *facts = &hardware->facts;
    int arch = arch_number(facts->arch);
    printf("%-7s %s, ", device, facts->name);
    if (arch)
        printf(
            "compute capability %d.%d, %ld SMs, %.1f GiB at %.0f GB/s, %ld MiB of L2, driver %s\n",
            arch / 10, arch % 10, facts->sm_count, (double)hardware->memory_bytes / 0x1p30,
            hardware->peak_bytes_per_s / 1e9, facts->l2_bytes >> 20, hardware->driver);
    else
        puts("for checking scripts and kernels; its times are CPU times");
    printf("        a block has up to %ld threads and %ld bytes of shared memory\n",
           facts->max_threads_per_block, facts->max_shared_per_block);
}

static bool add(Listing *listing, const char *kind, int ordinal, Arena *arena, Error *error) {
    Listed listed = {text_equal(kind, "host") ? kind : arena_format(arena, "%s:%d", kind, ordinal)};
    if (!device_probe(kind, ordinal, &listed.hardware, arena, error))
        return false;
    *LIST_ADD(arena, listing) = listed;
    return true;
}

static bool run_devices(const Options *options, Error *error) {
    SCOPED_ARENA(arena);
    Listing listing = {0};
    while (listing.count < MAX_DEVICES && add(&listing, "cuda", (int)listing.count, &arena, error))
        continue;
    if (listing.count == 0)
        fprintf(stderr, "no GPU: %s\n", error->message);
    if (!add(&listing, "host", 0, &arena, error))
        return false;
    if (options->json)
        print_json((Typed){LIST_OF(&as_listed), &listing});
    else
        EACH(listed, listing)
            print_device(listed->device, &listed->hardware);
    return true;
}

const Subcommand command_devices = {
    "devices", "", TAKES_JSON, "Lists the devices and their limits", "--json", run_devices};
