/* What NVML and Nsight Compute say. */
#include "base/process.h"
#include "device/nvml.h"
#include "formats/ncu.h"
#include "unit.h"

#include <dlfcn.h>

static int give_bus(char *bus, int size, int device) {
    return snprintf(bus, (size_t)size, "0000:%02d:00.0", device) < 0;
}

static int give_uuid(unsigned char *uuid, int device) {
    for (unsigned char i = 0; i < 16; i++)
        uuid[i] = i;
    return device;
}

TEST(under_mig_only_a_stranger_in_our_instance_is_mode) {
    SCOPED_ARENA(arena);
    SCOPED_FOLDER(folder, &arena);
    const char *path = path_join(&arena, folder, "mock.so");
    Command build = {STRINGS("cc", "-shared", "-fPIC", "-Wl,-soname,libnvidia-ml.so.1",
                             "tests/fixtures/nvml.c", "-o", path)};
    assert_true(process_succeed(&build, &arena, &(CommandOutput){0}, &(Error){0}));
    void *mock = dlopen(path, RTLD_NOW);
    Nvml nvml;
    nvml_open(
        &nvml,
        &(gs_driver){.device_bus = give_bus, .device_uuid = give_uuid, .device_name = give_bus}, 0);
    assert_null(nvml_disturbance(&nvml, 0));
    *(unsigned *)dlsym(mock, "mock_second_pid") = 8;
    assert_contains(nvml_disturbance(&nvml, 0), "another process");
    assert_null(nvml_disturbance(&nvml, 1));
}

/* The fixture is what ncu printed for tuning/transpose.lua on an H100. */
TEST(counters_are_read_from_what_ncu_wrote) {
    SCOPED_ARENA(arena);
    SCOPED_BUFFER(text);
    Counters counters = {0};
    Error error;
    assert_true(file_read_text("tests/fixtures/ncu.txt", &text, &error) &&
                ncu_read(text.data, &counters, &arena, &error));
    assert_float_equal(counters.time_ms, 0.181568, 1e-6);
    assert_float_equal(counters.compute, 0.2347, 1e-6);
    assert_float_equal(counters.dram, 0.8483, 1e-6);
    assert_float_equal(counters.l2_hits, 0.5173, 1e-6);
    assert_int_equal(counters.bank_conflicts, 56671);
    if (counters.stalls.count < 2)
        abort();
    assert_string_equal(counters.stalls.items[0].name, "long_scoreboard");
    assert_string_equal(counters.stalls.items[1].name, "barrier");
    assert_float_equal(counters.stalls.items[0].share, 44.61f / 95.52f, 0.001);
    assert_false(ncu_read("==ERROR== ERR_NVGPUCTRPERM - No.\n", &(Counters){0}, &arena, &error));
    assert_contains(error.message, "an administrator");
    assert_false(
        ncu_read("==WARNING== No kernels were profiled.\n", &(Counters){0}, &arena, &error));
}

RUN_ALL(RUN(under_mig_only_a_stranger_in_our_instance_is_mode),
        RUN(counters_are_read_from_what_ncu_wrote))
