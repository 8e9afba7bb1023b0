#include "cli/project.h"

#include <stdio.h>

static void print_device(const json_t *description) {
    const json_t *facts = json_object_get(description, "facts");
    int arch = arch_number(json_text_at(facts, "arch"));
    printf("%-7s %s, ", json_text_at(description, "device"), json_text_at(facts, "name"));
    if (arch)
        printf(
            "compute capability %d.%d, %ld SMs, %.1f GiB at %.0f GB/s, %ld MiB of L2, driver %s\n",
            arch / 10, arch % 10, json_integer_at(facts, "sm_count"),
            json_number_at(description, "memory_bytes") / 0x1p30,
            json_number_at(description, "peak_bytes_per_s") / 1e9,
            json_integer_at(facts, "l2_bytes") >> 20, json_text_at(description, "driver"));
    else
        puts("for checking scripts and kernels; its times are CPU times");
    printf("        a block has up to %ld threads and %ld bytes of shared memory\n",
           json_integer_at(facts, "max_threads_per_block"),
           json_integer_at(facts, "max_shared_per_block"));
}

static bool add(json_t *devices, const char *kind, int ordinal, Error *error) {
    json_t *description = device_probe(kind, ordinal, error);
    json_object_set_new(description, "device",
                        text_equal(kind, "host") ? json_string(kind)
                                                 : json_sprintf("%s:%d", kind, ordinal));
    return json_array_append_new(devices, description) == 0;
}

static bool run_devices(const Options *options, Error *error) {
    SCOPED_JSON *devices = json_array();
    int count = 0;
    while (count < MAX_DEVICES && add(devices, "cuda", count, error))
        count++;
    if (count == 0)
        fprintf(stderr, "no GPU: %s\n", error->message);
    if (!add(devices, "host", 0, error))
        return false;
    if (options->json)
        print_json(devices);
    JSON_EACH(description, options->json ? NULL : devices)
        print_device(description);
    return true;
}

const Subcommand command_devices = {
    "devices", "", TAKES_JSON, "Lists the devices and their limits", "--json", run_devices};
