#include "capture/extract.h"

#include "base/file.h"

#include <math.h>
#include <sys/stat.h>

const Schema as_extraction =
    RECORD(Extraction,
    FIELD(Extraction, shape, &as_integer),
    FIELD(Extraction, region, &as_integer),
    FIELD(Extraction, is_after, &as_flag, OPTIONAL),
    FIELD(Extraction, type, &as_element_type),
    FIELD(Extraction, bytes, &as_integer),
    FIELD(Extraction, path, &as_text));

const Schema as_value_range =
    RECORD(ValueRange,
    FIELD(ValueRange, low, &as_real),
    FIELD(ValueRange, high, &as_real));

static ValueRange range_of(gs_type part, const Buffer *data) {
    ValueRange range = {INFINITY, -INFINITY};
    for (size_t i = 0, count = data->size / gs_size_of(part); i < count; i++) {
        double value = part == GS_F32 ? ((const float *)data->data)[i]
                                      : gs_value(part, gs_load(part, data->data, i));
        range.low = value < range.low && isfinite(value) ? value : range.low;
        range.high = value > range.high && isfinite(value) ? value : range.high;
    }
    return range.low <= range.high ? range : (ValueRange){0};
}

bool extract_buffer(const CapturedKernel *kernel, const Extraction *asked, ValueRange *range,
                    Error *error) {
    SCOPED_BUFFER(data);
    const Snapshot *snapshot = kernel->shapes.items[asked->shape].snapshot;
    if (!snapshot_read(snapshot, &snapshot->regions.items[asked->region],
                       asked->is_after ? AFTER_LAUNCH : BEFORE_LAUNCH,
                       buffer_extend(&data, asked->bytes), asked->bytes, error))
        return false;
    *range = asked->is_after ? (ValueRange){0} : range_of(gs_part_of(asked->type), &data);
    mode_t usual = umask(S_IRWXG | S_IRWXO);
    bool is_written = file_write(asked->path, data.data, data.size, error);
    umask(usual);
    return is_written;
}
