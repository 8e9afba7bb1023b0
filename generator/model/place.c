#include "model/place.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

const Schema as_size = MAP(Extent, value, &as_integer);
const Schema as_sizes = {FORM_LIST, sizeof(Sizes), .item = &as_size};

const Schema as_gpu =
    RECORD(Gpu,
    FIELD(Gpu, name, &as_text),
    FIELD(Gpu, arch, &as_text),
    FIELD(Gpu, sm_count, &as_integer),
    FIELD(Gpu, max_threads_per_block, &as_integer),
    FIELD(Gpu, max_shared_per_block, &as_integer),
    FIELD(Gpu, l2_bytes, &as_integer));

const Schema as_hardware =
    RECORD(Hardware,
    FIELD(Hardware, facts, &as_gpu),
    FIELD(Hardware, driver, &as_text),
    FIELD(Hardware, memory_bytes, &as_integer),
    FIELD(Hardware, peak_bytes_per_s, &as_measure),
    FIELD(Hardware, peak_flops, &as_measure),
    FIELD(Hardware, uuid, &as_text, OPTIONAL));

static const Schema as_spacing_kind =
    CHOICE(((const char *const[]){"dense", "padded", "short", "zero", NULL}));

const Schema as_spacing =
    RECORD(Spacing,
    FIELD(Spacing, kind, &as_spacing_kind),
    FIELD(Spacing, bytes, &as_integer));

int64_t size_get(Size size, const char *name) {
    EACH(extent, size)
        if (text_equal(extent->name, name))
            return extent->value;
    return -1;
}

bool size_equal(Size left, Size right) {
    EACH(extent, left)
        if (size_get(right, extent->name) != extent->value)
            return false;
    return left.count == right.count;
}

double size_distance(Size left, Size right) {
    double sum = 0;
    EACH(extent, left)
        sum += fabs(log((double)GREATER(extent->value, 1) /
                        (double)GREATER(size_get(right, extent->name), 1)));
    return sum;
}

bool gpu_equal(const Gpu *left, const Gpu *right) {
    for (const Field *field = as_gpu.fields; field->name; field++)
        if (!value_equal(schema_get(field_of(field, left)), schema_get(field_of(field, right))))
            return false;
    return true;
}

int arch_number(const char *arch) {
    return text_starts_with(arch, "sm_") ? (int)strtol(arch + strlen("sm_"), NULL, 10) : 0;
}

gs_fit arch_fit(const char *built, const char *present) {
    return gs_arch_fit(arch_number(built), text_ends_with(built, "a"), arch_number(present));
}

bool size_is_within(Size size, Size limit) {
    EACH(most, limit)
        if (size_get(size, most->name) > most->value)
            return false;
    return true;
}

Unit unit_at(Unit unit, Place place) {
    place.compiler = unit.hosted ? COMPILER_NVCC : place.compiler;
    unit.compiler = place_compiler(place);
    unit.target = unit.arch && !gpu_is_host(place.gpu) ? unit.arch : place.gpu->arch;
    return unit;
}
