// Checks a variant's work where it lies, so that only a few words cross the bus.
#define GS_INLINE static __device__ inline
#include "gridsmith/tally.h"

#include "gridsmith/findings.h"

// Where all outputs have one type, as is usual, this compiles in a fraction of the time.
#ifdef ONLY_TYPE
#define TYPE_OF(output) ONLY_TYPE
#else
#define TYPE_OF(output) (output).type
#endif

#define FOR_EACH(i, count)                                                                         \
    _Pragma("unroll 1") for (gs_bits i = blockIdx.x * blockDim.x + threadIdx.x; i < (count);       \
                             i += gridDim.x * blockDim.x)

// Each of these three adds to a figure for the whole grid, with one atomic for each warp.
template <class Number>
__device__ __attribute__((noinline)) void accumulate(Number *total, Number value) {
    for (unsigned distance = min(blockDim.x, 32u) / 2; distance; distance /= 2)
        value += __shfl_down_sync(~0u, value, distance);
    if (threadIdx.x % 32 == 0 && value)
        atomicAdd(total, value);
}

__device__ __attribute__((noinline)) void maximise(gs_bits *most, gs_bits value) {
    for (unsigned distance = min(blockDim.x, 32u) / 2; distance; distance /= 2)
        value = max(value, __shfl_down_sync(~0u, value, distance));
    if (threadIdx.x % 32 == 0 && value)
        atomicMax(most, value);
}

// Doubles that are not negative are ordered as their bits are.
__device__ void maximise(double *most, double value) {
    gs_pun pun;
    pun.f64 = value;
    maximise((gs_bits *)most, pun.bits);
}

__device__ gs_bits weigh(gs_bits word, gs_bits position, gs_bits pattern) {
    return pattern ? word != pattern : gs_mix(word, position);
}

extern "C" __global__ void gs_checksum(const gs_region *regions, gs_totals *totals) {
    gs_region region = regions[blockIdx.y];
    gs_bits head = min((16 - region.start % 16) % 16, region.bytes);
    gs_bits pairs = (region.bytes - head) / 16;
    gs_bits pattern = region.pattern * 0x0101010101010101ull;
    const unsigned char *bytes = (const unsigned char *)region.start;
    const ulonglong2 *body = (const ulonglong2 *)(region.start + head);
    gs_bits sum = 0;
    if (blockIdx.x * blockDim.x > pairs + 32)
        return;
    FOR_EACH(i, pairs) {
        ulonglong2 pair = body[i];
        sum += weigh(pair.x, 2 * i, pattern) + weigh(pair.y, 2 * i + 1, pattern);
    }
    FOR_EACH(i, region.bytes - 16 * pairs) {
        sum += weigh(bytes[i < head ? i : i + 16 * pairs], ~i, region.pattern);
    }
    accumulate(&totals->sums[blockIdx.y], sum);
}

extern "C" __global__ void gs_spoil(gs_output output) {
    gs_type part = gs_part_of(TYPE_OF(output));
    FOR_EACH(i, output.count * gs_parts_in(TYPE_OF(output))) {
        gs_store(part, (void *)output.got, i,
                 gs_poison(part, gs_load(part, (void *)output.want, i)));
    }
}

extern "C" __global__ void gs_sum(gs_output output, gs_sums *all) {
    gs_sums sums = {};
    FOR_EACH(i, output.count) {
        gs_sums_add(&sums, TYPE_OF(output), (void *)output.got, i);
    }
    accumulate(&all->multiset, sums.multiset);
    accumulate(&all->whole, sums.whole);
    accumulate(&all->not_finite, sums.not_finite);
    accumulate(&all->total[0], sums.total[0]);
    accumulate(&all->total[1], sums.total[1]);
    accumulate(&all->squares, sums.squares);
    accumulate(&all->nonzero, sums.nonzero);
    accumulate(&all->magnitudes, sums.magnitudes);
    accumulate(&all->logarithms, sums.logarithms);
}

// Sixteen bytes that are the same on both sides need no arithmetic.
extern "C" __global__ void gs_compare(gs_output output, gs_tally *all) {
    gs_bits per_pair = 16 / gs_size_of(TYPE_OF(output));
    gs_bits whole_pairs = output.got % 16 ? 0 : output.count / per_pair;
    gs_tally tally = {};
    FOR_EACH(pair, (output.count + per_pair - 1) / per_pair) {
        if (pair < whole_pairs) {
            ulonglong2 got = ((const ulonglong2 *)output.got)[pair];
            ulonglong2 want = ((const ulonglong2 *)output.want)[pair];
            if (got.x == want.x && got.y == want.y)
                continue;
        }
#pragma unroll 1
        for (gs_bits i = pair * per_pair; i < min((pair + 1) * per_pair, output.count); i++)
            gs_tally_add(&tally, TYPE_OF(output), output.rule, (void *)output.got,
                         (void *)output.want, i);
    }
    if (!__any_sync(~0u, tally.wrong || tally.worst))
        return;
    accumulate(&all->wrong, tally.wrong);
    accumulate(&all->unwritten, tally.unwritten);
    accumulate(&all->not_finite, tally.not_finite);
    accumulate(&all->squares, tally.squares);
    maximise(&all->first_inverted, tally.first_inverted);
    maximise(&all->worst, tally.worst);
    maximise(&all->rel, tally.rel);
    maximise(&all->abs, tally.abs);
}

// One warp ends a check. It hands the findings to the CPU, and names the variant that runs next.
extern "C" __global__ void gs_publish(const gs_region *regions, gs_bits region_count,
                                      const gs_output *outputs, gs_bits output_count,
                                      gs_totals *totals, gs_report *report,
                                      volatile gs_pulse *pulse, long long next) {
    gs_bits broken = 0;
    FOR_EACH(i, region_count) {
        broken = totals->sums[i] == regions[i].sum ? broken : max(broken, ~i);
        totals->sums[i] = 0;
    }
    FOR_EACH(i, output_count) {
        gs_output output = outputs[i];
        gs_note_examples(&totals->findings[i], TYPE_OF(output), output.rule, (void *)output.got,
                         (void *)output.want, output.count);
        report->findings[i] = totals->findings[i];
        totals->findings[i] = {};
    }
    for (unsigned distance = blockDim.x / 2; distance; distance /= 2)
        broken = max(broken, __shfl_down_sync(~0u, broken, distance));
    if (threadIdx.x == 0) {
        report->broken_inverted = broken;
        if (broken)
            pulse->tainted = 1;
        __threadfence_system();
        pulse->ticket = next;
    }
}

// Shared memory keeps what the last kernel left there. One block of this takes all that an SM has.
extern "C" __global__ void gs_fill_shared(unsigned word, unsigned count) {
    extern __shared__ unsigned gs_shared[];
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x)
        ((volatile unsigned *)gs_shared)[i] = word;
}
